#include "core/mass/known_mass.h"

#include "core/exec/status_macros.h"
#include "core/mass/mass_methods.h"
#include "core/mass/radii.h"

namespace localmass::core {

absl::StatusOr<BallMasses> KnownBallMass(const Measure& measure,
                                         const Balls& balls, Work& work) {
  LOCALMASS_ASSIGN_OR_RETURN(const std::vector<double> radii,
                             RadiiOf(balls, {&measure}, work));
  MassSolver solver(radii, balls.norm, work);
  LOCALMASS_ASSIGN_OR_RETURN(const LogMasses masses,
                             solver.Solve(measure, Broadcast(balls.center)));
  BallMasses answer;
  LOCALMASS_ASSIGN_OR_RETURN(answer.masses, ReportMasses(radii, masses, work));
  answer.method = solver.Methods();
  return answer;
}

}  // namespace localmass::core
