#include "choicebo/values.h"

#include "choicebo/error.h"

namespace choicebo {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;

const Value& Find(const Struct& settings, const std::string& name, Value::KindCase kind) {
  const auto found = settings.fields().find(name);
  if (found == settings.fields().end() || found->second.kind_case() != kind) {
    throw Error(grpc::INVALID_ARGUMENT, v1::ERROR_REASON_INVALID_FIELD,
                name + ": the settings hold no such value of this kind", name);
  }
  return found->second;
}

v1::LinearConstraint Sum(const std::map<std::string, double>& coefficients) {
  v1::LinearConstraint constraint;
  constraint.mutable_coefficients()->insert(coefficients.begin(), coefficients.end());
  return constraint;
}

}  // namespace

Struct ToStruct(const Settings& settings) {
  Struct result;
  for (const auto& [name, setting] : settings) {
    Value& value = (*result.mutable_fields())[name];
    if (const auto* text = std::get_if<std::string>(&setting)) {
      value.set_string_value(*text);
    } else if (const auto* whole = std::get_if<int>(&setting)) {
      value.set_number_value(*whole);
    } else {
      value.set_number_value(std::get<double>(setting));
    }
  }
  return result;
}

double Number(const Struct& settings, const std::string& name) {
  return Find(settings, name, Value::kNumberValue).number_value();
}

const std::string& Text(const Struct& settings, const std::string& name) {
  return Find(settings, name, Value::kStringValue).string_value();
}

v1::Parameter Float(const std::string& name, double low, double high, std::optional<double> step,
                    Scale scale) {
  v1::Parameter parameter;
  parameter.set_name(name);
  v1::FloatRange& range = *parameter.mutable_float_range();
  range.set_low(low);
  range.set_high(high);
  if (step) range.set_step(*step);
  range.set_log(scale == Scale::kLog);
  return parameter;
}

v1::Parameter Int(const std::string& name, int low, int high, int step, Scale scale) {
  v1::Parameter parameter;
  parameter.set_name(name);
  v1::IntRange& range = *parameter.mutable_int_range();
  range.set_low(low);
  range.set_high(high);
  range.set_step(step);
  range.set_log(scale == Scale::kLog);
  return parameter;
}

v1::Parameter Category(const std::string& name, const std::vector<std::string>& values) {
  v1::Parameter parameter;
  parameter.set_name(name);
  parameter.mutable_categories()->mutable_values()->Add(values.begin(), values.end());
  return parameter;
}

v1::LinearConstraint AtLeast(const std::map<std::string, double>& coefficients, double limit) {
  v1::LinearConstraint constraint = Sum(coefficients);
  constraint.set_at_least(limit);
  return constraint;
}

v1::LinearConstraint AtMost(const std::map<std::string, double>& coefficients, double limit) {
  v1::LinearConstraint constraint = Sum(coefficients);
  constraint.set_at_most(limit);
  return constraint;
}

v1::LinearConstraint Equals(const std::map<std::string, double>& coefficients, double sum) {
  v1::LinearConstraint constraint = Sum(coefficients);
  constraint.set_equals(sum);
  return constraint;
}

v1::Study Define(const std::string& name, const std::vector<v1::Parameter>& parameters,
                 const std::vector<v1::LinearConstraint>& constraints) {
  v1::Study study;
  study.set_name(name);
  study.mutable_parameters()->Add(parameters.begin(), parameters.end());
  study.mutable_constraints()->Add(constraints.begin(), constraints.end());
  return study;
}

}  // namespace choicebo
