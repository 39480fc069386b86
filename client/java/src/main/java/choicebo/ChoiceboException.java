package choicebo;

import choicebo.v1.ErrorReason;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** A call that failed, on the server, on the way there or before it was sent. */
public final class ChoiceboException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Status.Code code;
  private final ErrorReason reason;
  private final String field;
  private final String requestId;
  private final Map<String, String> arguments;

  private ChoiceboException(
      Status.Code code,
      ErrorReason reason,
      String message,
      String field,
      String requestId,
      Map<String, String> arguments) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.field = field;
    this.requestId = requestId;
    this.arguments = Map.copyOf(arguments);
  }

  public Status.Code code() {
    return code;
  }

  /** {@code ERROR_REASON_UNSPECIFIED} if the server gave none, as when it was not reached. */
  public ErrorReason reason() {
    return reason;
  }

  /** The path of the field at fault, such as "choices[0].chosen_ids". */
  public String field() {
    return field;
  }

  /** The id that a write was sent under: send it again to learn how it ended. */
  public String requestId() {
    return requestId;
  }

  /** The values that the message speaks of, by name, if the server gave any. */
  public Map<String, String> arguments() {
    return arguments;
  }

  static ChoiceboException invalid(String field, String message) {
    return new ChoiceboException(
        Status.Code.INVALID_ARGUMENT,
        ErrorReason.ERROR_REASON_INVALID_FIELD,
        field + ": " + message,
        field,
        "",
        Map.of());
  }

  static ChoiceboException cancelled(String message, String requestId) {
    var reason = ErrorReason.ERROR_REASON_UNSPECIFIED;
    return new ChoiceboException(Status.Code.CANCELLED, reason, message, "", requestId, Map.of());
  }

  static ChoiceboException from(StatusRuntimeException failure, String address, String requestId) {
    Status status = failure.getStatus();
    String name = trailer(failure, "choicebo-reason");
    var known = ErrorReason.getDescriptor().findValueByName("ERROR_REASON_" + name);
    var reason = known == null ? ErrorReason.ERROR_REASON_UNSPECIFIED : ErrorReason.valueOf(known);
    String message = Objects.toString(status.getDescription(), status.getCode().name());
    if (name.isEmpty() && status.getCode() == Status.Code.UNAVAILABLE) {
      message = "cannot reach a server at " + address + " (" + message + ")";
    }
    String field = decoded(trailer(failure, "choicebo-field"));
    var values = parsedQuery(trailer(failure, "choicebo-arguments"));
    var error = new ChoiceboException(status.getCode(), reason, message, field, requestId, values);
    error.initCause(status.getCause());
    return error;
  }

  private static Map<String, String> parsedQuery(String query) {
    Map<String, String> values = new HashMap<>();
    for (String pair : query.split("&")) {
      String[] sides = pair.split("=", 2);
      if (sides.length == 2) {
        values.put(decoded(sides[0]), decoded(sides[1]));
      }
    }
    return values;
  }

  /** A plus sign in a trailer stands for itself, and URLDecoder would read it as a space. */
  private static String decoded(String text) {
    return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
  }

  private static String trailer(StatusRuntimeException failure, String name) {
    Metadata trailers = Objects.requireNonNullElseGet(failure.getTrailers(), Metadata::new);
    var key = Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    return Objects.toString(trailers.get(key), "");
  }
}
