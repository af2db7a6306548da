#include "server/main/health_reflection.h"

#include <memory>
#include <string>
#include <vector>

#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/unknown_field_set.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/generic/async_generic_service.h"
#include "grpcpp/impl/server_builder_option.h"
#include "server/handlers/as_field.h"

namespace localmass::server {
namespace {

// gRPC's reflection library holds the protocol's schema but installs no header
// for it, and a program may hold only one copy. So these are its field numbers.
enum RequestField {
  kFileByFilename = 3,
  kFileContainingSymbol = 4,
  kListServices = 7,
};
enum ResponseField {
  kOriginalRequest = 2,
  kFileDescriptorResponse = 4,
  kListServicesResponse = 6,
  kErrorResponse = 7,
};

constexpr size_t kLongestReflectionRequest = 4096;

std::string AnswerAboutHealth(
    const google::protobuf::UnknownFieldSet& request) {
  const google::protobuf::FileDescriptor& file =
      *grpc::health::v1::HealthCheckRequest::descriptor()->file();
  for (int i = 0; i < request.field_count(); ++i) {
    const google::protobuf::UnknownField& field = request.field(i);
    if (field.type() != field.TYPE_LENGTH_DELIMITED) continue;
    const absl::string_view text = field.length_delimited();
    const std::string name(text);
    if (field.number() == kListServices) {
      return AsField(kListServicesResponse,
                     AsField(1, AsField(1, file.service(0)->full_name())));
    }
    if ((field.number() == kFileByFilename && name == file.name()) ||
        (field.number() == kFileContainingSymbol &&
         file.pool()->FindFileContainingSymbol(name) == &file)) {
      google::protobuf::FileDescriptorProto schema;
      file.CopyTo(&schema);
      return AsField(kFileDescriptorResponse,
                     AsField(1, schema.SerializeAsString()));
    }
  }
  google::protobuf::UnknownFieldSet error;
  error.AddVarint(1, grpc::StatusCode::NOT_FOUND);
  error.AddLengthDelimited(2, "this port serves health alone");
  std::string bytes;
  error.SerializeToString(&bytes);
  return AsField(kErrorResponse, bytes);
}

class ReflectionStream final : public grpc::ServerGenericBidiReactor {
 public:
  ReflectionStream() { StartRead(&request_); }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    grpc::Slice bytes;
    google::protobuf::UnknownFieldSet request;
    if (request_.Length() > kLongestReflectionRequest ||
        !request_.DumpToSingleSlice(&bytes).ok() ||
        !request.ParseFromArray(bytes.begin(),
                                static_cast<int>(bytes.size()))) {
      return Finish({grpc::StatusCode::INVALID_ARGUMENT,
                     "this is not a reflection request"});
    }
    const grpc::Slice answer(
        AsField(kOriginalRequest, std::string(bytes.begin(), bytes.end())) +
        AnswerAboutHealth(request));
    response_ = grpc::ByteBuffer(&answer, 1);
    StartWrite(&response_);
  }

  void OnWriteDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::CANCELLED);
    StartRead(&request_);
  }

  void OnDone() override { delete this; }

 private:
  grpc::ByteBuffer request_;
  grpc::ByteBuffer response_;
};

class HealthReflection final : public grpc::CallbackGenericService {
  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    for (const std::string version : {"v1", "v1alpha"}) {
      if (context->method() == "/grpc.reflection." + version +
                                   ".ServerReflection/ServerReflectionInfo") {
        return new ReflectionStream;
      }
    }
    return CallbackGenericService::CreateReactor(context);  // UNIMPLEMENTED.
  }
};

// gRPC's reflection is a plugin, which every builder is given.
class WithoutPlugins final : public grpc::ServerBuilderOption {
  void UpdateArguments(grpc::ChannelArguments*) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>*
                         plugins) override {
    plugins->clear();
  }
};

}  // namespace

void ReflectHealthAlone(grpc::ServerBuilder& builder) {
  static auto* const service = new HealthReflection;
  builder.SetOption(std::make_unique<WithoutPlugins>());
  builder.RegisterCallbackGenericService(service);
}

}  // namespace localmass::server
