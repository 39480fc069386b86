import { type ServiceError, status } from "@grpc/grpc-js";

import type { ErrorReason } from "./generated/choicebo/v1/errors.js";

/** A name from `errors.proto`, or the status code's name if the server gave none. */
export type Reason =
  | Exclude<keyof typeof ErrorReason, "UNSPECIFIED" | "UNRECOGNIZED">
  | keyof typeof status;

/** A call that failed, on the server, on the way there or before it was sent. */
export class ChoiceboError extends Error {
  override readonly name = "ChoiceboError";
  /** The values that the message speaks of, by name, if the server gave any. */
  readonly arguments: Readonly<Record<string, string>>;

  constructor(
    readonly code: status,
    readonly reason: Reason,
    message: string,
    /** The path of the field at fault, such as "choices[0].chosen_ids". */
    readonly field = "",
    /** The id that a write was sent under: send it again to learn how it ended. */
    readonly requestId = "",
    values: Record<string, string> = {},
  ) {
    super(message);
    this.arguments = values;
  }
}

export function invalid(field: string, message: string): ChoiceboError {
  const text = field ? `${field}: ${message}` : message;
  return new ChoiceboError(status.INVALID_ARGUMENT, "INVALID_FIELD", text, field);
}

export function fromGrpc(failure: ServiceError, address: string, requestId: string): ChoiceboError {
  const trailer = (key: string) => failure.metadata.get(key)[0]?.toString();
  const reason = trailer("choicebo-reason");
  const field = decodeURIComponent(trailer("choicebo-field") ?? "");
  const message =
    reason === undefined && failure.code === status.UNAVAILABLE
      ? `cannot reach a server at ${address} (${failure.details})`
      : failure.details;
  const name = (reason ?? status[failure.code]) as Reason;
  const values = Object.fromEntries(new URLSearchParams(trailer("choicebo-arguments")));
  return new ChoiceboError(failure.code, name, message, field, requestId, values);
}
