#pragma once

#include <grpcpp/support/status_code_enum.h>

#include <map>
#include <stdexcept>
#include <string>
#include <utility>

#include "choicebo/v1/errors.pb.h"

namespace choicebo {

// A call that failed, on the server, on the way there or before it was sent.
class Error : public std::runtime_error {
 public:
  Error(grpc::StatusCode code, v1::ErrorReason reason, const std::string& message,
        std::string field = "", std::string request_id = "",
        std::map<std::string, std::string> arguments = {})
      : std::runtime_error(message),
        code_(code),
        reason_(reason),
        field_(std::move(field)),
        request_id_(std::move(request_id)),
        arguments_(std::move(arguments)) {}

  grpc::StatusCode code() const noexcept { return code_; }
  // ERROR_REASON_UNSPECIFIED if the server gave none, as when it could not be reached.
  v1::ErrorReason reason() const noexcept { return reason_; }
  // The path of the field at fault, such as "choices[0].chosen_ids".
  const std::string& field() const noexcept { return field_; }
  // The id that a write was sent under: send it again to learn how it ended.
  const std::string& request_id() const noexcept { return request_id_; }
  // The values that the message speaks of, by name, if the server gave any.
  const std::map<std::string, std::string>& arguments() const noexcept { return arguments_; }

 private:
  grpc::StatusCode code_;
  v1::ErrorReason reason_;
  std::string field_;
  std::string request_id_;
  std::map<std::string, std::string> arguments_;
};

namespace internal {

// The error that the server would give for this field, found without asking it.
inline Error Invalid(const std::string& field, const std::string& message) {
  return {grpc::INVALID_ARGUMENT, v1::ERROR_REASON_INVALID_FIELD, field + ": " + message, field};
}

}  // namespace internal
}  // namespace choicebo
