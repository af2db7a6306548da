version: v2
lint:
  use:
    - STANDARD
  # gRPC chose the names of its health protocol.
  ignore:
    - grpc
breaking:
  use:
    - FILE
