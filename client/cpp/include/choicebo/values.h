// Short ways to write the contract's messages.
#pragma once

#include <google/protobuf/struct.pb.h>

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "choicebo/v1/study.pb.h"

namespace choicebo {

// A value for each parameter: a number, or a category's name.
using Settings = std::map<std::string, std::variant<double, int, std::string>>;

google::protobuf::Struct ToStruct(const Settings& settings);

// The only recipes that may be proposed, as the contract's table, and back. The first throws Error
// if a setting is a number in one recipe and a category in another.
v1::Catalogue ToCatalogue(const std::vector<Settings>& recipes);
std::vector<Settings> ToRecipes(const v1::Catalogue& catalogue);

// Whether a recipe has this setting, which OnlyIf may leave out.
bool Has(const google::protobuf::Struct& settings, const std::string& name);
// One setting of a candidate or a conclusion. Both throw Error if it is missing or of another kind.
double Number(const google::protobuf::Struct& settings, const std::string& name);
const std::string& Text(const google::protobuf::Struct& settings, const std::string& name);

// On a log scale ratios matter, not differences.
enum class Scale { kLinear, kLog };

// Numbers from `low` to `high`, both included. With a step, proposals are `low` plus whole steps.
v1::Parameter Float(const std::string& name, double low, double high,
                    std::optional<double> step = std::nullopt, Scale scale = Scale::kLinear);
v1::Parameter Int(const std::string& name, int low, int high, int step = 1,
                  Scale scale = Scale::kLinear);
// Numbers at any spacing, such as the sizes of nozzles. `withdrawn` ones are no longer proposed.
v1::Parameter Levels(const std::string& name, const std::vector<double>& values,
                     const std::vector<double>& withdrawn = {}, Scale scale = Scale::kLinear);
// Named values with no order.
v1::Parameter Category(const std::string& name, const std::vector<std::string>& values,
                       const std::vector<std::string>& withdrawn = {});
// A number that may change by at most this much from one run to the next.
v1::Parameter WithMaxMove(v1::Parameter parameter, double max_move);
// A parameter that has one value for all the parts of a batch.
v1::Parameter PerBatch(v1::Parameter parameter);
// A parameter that exists only for these values of a category, and is otherwise absent.
v1::Parameter OnlyIf(v1::Parameter parameter, const std::string& category,
                     const std::vector<std::string>& values);

// Limits on a weighted sum of parameters.
v1::LinearConstraint AtLeast(const std::map<std::string, double>& coefficients, double limit);
v1::LinearConstraint AtMost(const std::map<std::string, double>& coefficients, double limit);
v1::LinearConstraint Equals(const std::map<std::string, double>& coefficients, double sum);
// Limits on a formula of the settings, such as "power / (speed * sqrt(nozzle))".
v1::Formula FormulaAtLeast(const std::string& expression, double limit);
v1::Formula FormulaAtMost(const std::string& expression, double limit);
// No more than `count` of these parameters may be above zero. It goes in a study's `at_most`.
v1::AtMost AtMost(int count, const std::vector<std::string>& parameters);

// A study to create. Set its options, objectives, traits and formulas on the message.
v1::Study Define(const std::string& name, const std::vector<v1::Parameter>& parameters,
                 const std::vector<v1::LinearConstraint>& constraints = {});

}  // namespace choicebo
