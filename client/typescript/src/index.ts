export { status as Code } from "@grpc/grpc-js";

export { catalogue, type Settings } from "./catalogue.js";
export { Client, connect } from "./client.js";
export type { CallOptions, ConnectOptions, Method, Request, Response, Tls } from "./connection.js";
export { ChoiceboError, type Reason } from "./error.js";
export {
  type Candidate,
  CandidateRole,
  CandidateStatus,
  PairFate,
  type Pairing,
} from "./generated/choicebo/v1/candidate.js";
export {
  type Choice,
  ChoiceStatus,
  type Comparison,
  ComparisonStatus,
  type Mark,
  Question,
} from "./generated/choicebo/v1/choice.js";
export {
  type Advice,
  type Camp,
  type ChartPoint,
  type Conclusion,
  ConclusionStatus,
  type Confirmation,
  type ControlChart,
  type Diagnosis,
  type Forecast,
  type Interval,
  NextStep,
  type Notice,
  type Prediction,
  type Recommendation,
  type Split,
  type TraitChange,
  type TraitReport,
  type TrialCost,
  type Watch,
  WindowClaim,
} from "./generated/choicebo/v1/insight.js";
export {
  type AtMost,
  Goal,
  type Study as StudyInfo,
  type Trait,
} from "./generated/choicebo/v1/study.js";
export { category, float, int, levels, type Parameter } from "./parameters.js";
export type { Definition, Ranking, Study, WriteOptions } from "./study.js";
