#include "choicebo/connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <thread>

#include "choicebo/error.h"

namespace choicebo::internal {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

// A server that has never answered is more likely a wrong address than a restart.
constexpr milliseconds kFirstContact = 3s;
// Pauses double from the first to the longest: quick after a blip, gentle on a struggling server.
constexpr milliseconds kFirstPause = 50ms;
constexpr milliseconds kLongestPause = 2s;
// Stands in for longer times, such as milliseconds::max(), on which the clocks overflow.
constexpr milliseconds kForever = 24h * 1000;

Options Checked(Options options) {
  std::string& token = options.token;
  token.erase(token.find_last_not_of(" \r\n") + 1);
  // gRPC aborts the process on a header that it cannot send.
  if (!std::all_of(token.begin(), token.end(), [](char c) { return c >= ' ' && c <= '~'; })) {
    throw Invalid("token", "expected one line of ASCII text");
  }
  if (options.tls && options.tls->cert.empty() != options.tls->key.empty()) {
    throw Invalid("tls", "mutual TLS needs both cert and key");
  }
  if (options.timeout <= 0ms) throw Invalid("timeout", "expected a positive time");
  if (options.retry_for < 0ms) throw Invalid("retry_for", "expected zero or more");
  options.timeout = std::min(options.timeout, kForever);
  options.retry_for = std::min(options.retry_for, kForever);
  return options;
}

bool IsLoopback(const std::string& address) {
  static const std::regex loopback(
      R"(((dns|ipv4|ipv6):/*)?(localhost|127(\.[0-9]+){3}|\[::1\])(:[0-9]+)?)", std::regex::icase);
  return std::regex_match(address, loopback);
}

std::shared_ptr<grpc::Channel> Dial(const std::string& address, const std::optional<Tls>& tls) {
  grpc::ChannelArguments arguments;
  arguments.SetLoadBalancingPolicyName("round_robin");
  // gRPC's defaults wait up to two minutes to reconnect, and 30 s to look a name up again.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  // Despite its name, this is how long one attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5000);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Notices a dead peer during a long fit. The server hangs up on more frequent pings.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10000);
  // What newer cores read in place of the line above. No public header names it.
  arguments.SetInt("grpc.http2.ping_timeout_ms", 10000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetMaxReceiveMessageSize(64 << 20);
  // A proxy's loopback is another machine's.
  if (IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (tls && !tls->server_name.empty()) arguments.SetSslTargetNameOverride(tls->server_name);
  const auto credentials = tls ? grpc::SslCredentials({tls->ca, tls->key, tls->cert})
                               : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

// Gives a write its id, unless it has one, and returns it.
std::string FixRequestId(google::protobuf::Message& request) {
  const auto* field = request.GetDescriptor()->FindFieldByName("request_id");
  if (field == nullptr) return "";
  std::string id = request.GetReflection()->GetString(request, field);
  if (id.empty()) {
    std::random_device random;
    char hex[33];
    std::snprintf(hex, sizeof hex, "%08x%08x%08x%08x", random(), random(), random(), random());
    id = hex;
    request.GetReflection()->SetString(&request, field, id);
  }
  return id;
}

std::string Trailer(const grpc::ClientContext& context, const char* key) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto found = trailers.find(key);
  return found == trailers.end() ? "" : std::string(found->second.data(), found->second.size());
}

std::string PercentDecoded(const std::string& text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '%' && at + 2 < text.size()) {
      decoded += static_cast<char>(std::strtol(text.substr(at + 1, 2).c_str(), nullptr, 16));
      at += 2;
    } else {
      decoded += text[at];
    }
  }
  return decoded;
}

// The server writes a space as %20, so a plus sign needs no rule of its own.
std::map<std::string, std::string> ParsedQuery(const std::string& query) {
  std::map<std::string, std::string> values;
  std::istringstream pairs(query);
  for (std::string name, value; std::getline(pairs, name, '='); value.clear()) {
    std::getline(pairs, value, '&');
    values[PercentDecoded(name)] = PercentDecoded(value);
  }
  return values;
}

Error ToError(const grpc::Status& status, const grpc::ClientContext& context,
              const std::string& address, const std::string& request_id) {
  const std::string name = Trailer(context, "choicebo-reason");
  v1::ErrorReason reason = v1::ERROR_REASON_UNSPECIFIED;
  v1::ErrorReason_Parse("ERROR_REASON_" + name, &reason);
  std::string message = status.error_message();
  if (name.empty() && status.error_code() == grpc::UNAVAILABLE) {
    message = "cannot reach a server at " + address + " (" + message + ")";
  }
  const std::string field = PercentDecoded(Trailer(context, "choicebo-field"));
  const auto arguments = ParsedQuery(Trailer(context, "choicebo-arguments"));
  return {status.error_code(), reason, message, field, request_id, arguments};
}

bool Passes(const Error& error) {
  return error.code() == grpc::UNAVAILABLE || error.reason() == v1::ERROR_REASON_RATE_LIMITED ||
         error.reason() == v1::ERROR_REASON_OVERLOADED;
}

}  // namespace

Connection::Connection(std::string address, Options options)
    : address_(std::move(address)),
      options_(Checked(std::move(options))),
      stub_(v1::ChoiceService::NewStub(Dial(address_, options_.tls))) {}

void Connection::Retry(google::protobuf::Message& request,
                       const std::function<grpc::Status(grpc::ClientContext*)>& attempt) {
  const std::string request_id = FixRequestId(request);
  const auto deadline = Clock::now() + options_.timeout;
  std::optional<Clock::time_point> give_up;
  for (milliseconds pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    grpc::ClientContext context;
    const auto left = std::chrono::duration_cast<milliseconds>(deadline - Clock::now());
    context.set_deadline(std::chrono::system_clock::now() + left);
    if (!options_.token.empty()) context.AddMetadata("authorization", "Bearer " + options_.token);
    const grpc::Status status = attempt(&context);
    if (status.ok()) {
      answered_ = true;
      return;
    }
    const Error error = ToError(status, context, address_, request_id);
    if (error.reason() != v1::ERROR_REASON_UNSPECIFIED) answered_ = true;
    const auto now = Clock::now();
    const auto patience = std::min(options_.retry_for, answered_ ? kForever : kFirstContact);
    if (!give_up) give_up = now + patience;
    // A try with no time left would only hide this error behind DEADLINE_EXCEEDED.
    if (!Passes(error) || now >= *give_up || now + 2 * pause >= deadline) throw error;
    std::random_device random;
    std::this_thread::sleep_for(pause * std::uniform_real_distribution(0.5, 1.0)(random));
  }
}

}  // namespace choicebo::internal
