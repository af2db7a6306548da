#include "localmass/core/bayes_factor.h"
