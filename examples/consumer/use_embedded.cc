// The whole service inside this process, behind the same client.

#include <iostream>

#include "localmass/client.h"
#include "localmass/embedded.h"

int main() {
  const auto service = localmass::EmbeddedService::Start();
  if (!service.ok()) {
    std::cerr << service.status() << "\n";
    return 1;
  }
  const localmass::Client client((*service)->channel());
  const auto answer = client.ComputeBallMass(
      localmass::Normal(0, 1), localmass::BallsAt(0, {1, 1e-300}));
  if (!answer.ok()) {
    std::cerr << answer.status() << "\n";
    return 1;
  }
  for (const auto& ball : answer->masses()) {
    std::cout << ball.radius() << " " << ball.log_mass() << "\n";
  }
}
