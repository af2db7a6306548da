#include <iostream>

#include "localmass/client.h"

int main(int argc, char** argv) {
  const auto client =
      localmass::Client::Connect(argc > 1 ? argv[1] : "127.0.0.1:50051");
  if (!client.ok()) return 1;
  const auto answer = client->ComputeBallMass(
      localmass::Normal(0, 1), localmass::BallsAt(0, {1, 1e-300}),
      {.timeout = absl::Seconds(5)});
  if (!answer.ok()) {
    std::cerr << answer.status() << "\n";
    return 1;
  }
  for (const auto& ball : answer->masses()) {
    std::cout << ball.radius() << " " << ball.log_mass() << "\n";
  }
}
