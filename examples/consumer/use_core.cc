// The mathematics alone, without gRPC or protobuf.

#include <iostream>

#include "localmass/core/ball_mass.h"

int main() {
  const auto measure = localmass::core::Normal({0}, {1});
  if (!measure.ok()) {
    std::cerr << measure.status() << "\n";
    return 1;
  }
  const auto answer =
      localmass::core::ComputeBallMass(*measure, {.radii = {1, 1e-300}});
  if (!answer.ok()) {
    std::cerr << answer.status() << "\n";
    return 1;
  }
  for (const auto& ball : answer->masses) {
    std::cout << ball.radius << " " << ball.log_mass.value << "\n";
  }
}
