#include "choicebo/values.h"

#include <algorithm>
#include <cmath>

#include "choicebo/error.h"

namespace choicebo {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;
using internal::Invalid;

const Value& Find(const Struct& settings, const std::string& name, Value::KindCase kind) {
  const auto found = settings.fields().find(name);
  if (found == settings.fields().end() || found->second.kind_case() != kind) {
    throw Invalid(name, "the settings hold no such value of this kind");
  }
  return found->second;
}

double ToNumber(const Settings::mapped_type& setting) {
  const int* whole = std::get_if<int>(&setting);
  return whole ? *whole : std::get<double>(setting);
}

std::size_t Rows(const v1::Column& column) {
  return std::max(column.numbers_size(), column.categories_size());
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
    } else {
      value.set_number_value(ToNumber(setting));
    }
  }
  return result;
}

v1::Catalogue ToCatalogue(const std::vector<Settings>& recipes) {
  std::map<std::string, bool> is_category;
  for (const Settings& recipe : recipes) {
    for (const auto& [name, setting] : recipe) {
      const bool is_text = std::holds_alternative<std::string>(setting);
      if (is_category.try_emplace(name, is_text).first->second != is_text) {
        throw Invalid("catalogue.columns." + name, "expected only numbers, or only categories");
      }
    }
  }
  v1::Catalogue catalogue;
  for (const auto& [name, is_text] : is_category) {
    v1::Column& column = (*catalogue.mutable_columns())[name];
    for (const Settings& recipe : recipes) {
      // The contract holds NaN or "" where a recipe lacks the setting.
      const auto found = recipe.find(name);
      if (is_text) {
        column.add_categories(found == recipe.end() ? "" : std::get<std::string>(found->second));
      } else {
        column.add_numbers(found == recipe.end() ? std::nan("") : ToNumber(found->second));
      }
    }
  }
  return catalogue;
}

std::vector<Settings> ToRecipes(const v1::Catalogue& catalogue) {
  std::vector<Settings> recipes;
  for (const auto& [name, column] : catalogue.columns()) {
    recipes.resize(std::max(recipes.size(), Rows(column)));
    for (int row = 0; row < column.numbers_size(); ++row) {
      if (!std::isnan(column.numbers(row))) recipes[row][name] = column.numbers(row);
    }
    for (int row = 0; row < column.categories_size(); ++row) {
      if (!column.categories(row).empty()) recipes[row][name] = column.categories(row);
    }
  }
  return recipes;
}

bool Has(const Struct& settings, const std::string& name) {
  return settings.fields().count(name) > 0;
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

v1::Parameter Levels(const std::string& name, const std::vector<double>& values,
                     const std::vector<double>& withdrawn, Scale scale) {
  v1::Parameter parameter;
  parameter.set_name(name);
  v1::Levels& levels = *parameter.mutable_levels();
  levels.mutable_values()->Add(values.begin(), values.end());
  levels.mutable_withdrawn()->Add(withdrawn.begin(), withdrawn.end());
  levels.set_log(scale == Scale::kLog);
  return parameter;
}

v1::Parameter Category(const std::string& name, const std::vector<std::string>& values,
                       const std::vector<std::string>& withdrawn) {
  v1::Parameter parameter;
  parameter.set_name(name);
  parameter.mutable_categories()->mutable_values()->Add(values.begin(), values.end());
  parameter.mutable_categories()->mutable_withdrawn()->Add(withdrawn.begin(), withdrawn.end());
  return parameter;
}

v1::Parameter WithMaxMove(v1::Parameter parameter, double max_move) {
  parameter.set_max_move(max_move);
  return parameter;
}

v1::Parameter PerBatch(v1::Parameter parameter) {
  parameter.set_per_batch(true);
  return parameter;
}

v1::Parameter OnlyIf(v1::Parameter parameter, const std::string& category,
                     const std::vector<std::string>& values) {
  (*parameter.mutable_only_if())[category].mutable_values()->Add(values.begin(), values.end());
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

v1::Formula FormulaAtLeast(const std::string& expression, double limit) {
  v1::Formula formula;
  formula.set_expression(expression);
  formula.set_at_least(limit);
  return formula;
}

v1::Formula FormulaAtMost(const std::string& expression, double limit) {
  v1::Formula formula;
  formula.set_expression(expression);
  formula.set_at_most(limit);
  return formula;
}

v1::AtMost AtMost(int count, const std::vector<std::string>& parameters) {
  v1::AtMost limit;
  limit.set_count(count);
  limit.mutable_parameters()->Add(parameters.begin(), parameters.end());
  return limit;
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
