#include "core/null_draws/null_draws.h"
