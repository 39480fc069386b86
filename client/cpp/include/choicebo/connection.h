#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "choicebo/v1/service.grpc.pb.h"

namespace choicebo {

using Stub = v1::ChoiceService::Stub;

// The contents of PEM files.
struct Tls {
  // Signed the server's certificate. Left empty, the public authorities are trusted.
  std::string ca;
  // The client's own, for mutual TLS.
  std::string cert;
  std::string key;
  // The name in the server's certificate, if that is not the one dialled.
  std::string server_name;
};

struct Options {
  std::string token;
  std::optional<Tls> tls;
  // How long one call may take, with all its tries: enough for the fit of a very large study.
  std::chrono::milliseconds timeout = std::chrono::minutes(5);
  // How long a call is tried again while the server is away or busy: enough for a restart.
  std::chrono::milliseconds retry_for = std::chrono::seconds(30);
};

namespace internal {

// Makes calls with a token, a request id, a deadline and retries.
class Connection {
 public:
  Connection(std::string address, Options options);

  template <class Request, class Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                Request request) {
    Response response;
    Retry(request, [&](grpc::ClientContext* context) {
      return (stub_.get()->*method)(context, request, &response);
    });
    return response;
  }

  // Passes each page of a list to `take`.
  template <class Request, class Response, class Take>
  void Pages(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
             Request request, Take take) {
    request.set_page_size(kPageSize);
    do {
      const Response page = Call(method, request);
      take(page);
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
  }

 private:
  // The largest page that the server gives, for the fewest round trips.
  static constexpr int kPageSize = 1000;

  void Retry(google::protobuf::Message& request,
             const std::function<grpc::Status(grpc::ClientContext*)>& attempt);

  const std::string address_;
  const Options options_;
  const std::unique_ptr<Stub> stub_;
  std::atomic<bool> answered_{false};
};

}  // namespace internal
}  // namespace choicebo
