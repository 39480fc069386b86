// A controller that keeps no state: stop it at any moment, and it resumes the open work.
//   controller HOST:PORT STUDY
#include <choicebo/client.h>

#include <cstdlib>
#include <iostream>
#include <iterator>
#include <set>
#include <sstream>

namespace v1 = choicebo::v1;

choicebo::Study OpenStudy(const choicebo::Client& client, const std::string& name) {
  const v1::Study study = choicebo::Define(name, {choicebo::Float("melt_temp", 200, 260, 1),
                                                  choicebo::Int("cooling_s", 4, 30),
                                                  choicebo::Category("resin", {"abs", "pla"})});
  try {
    return client.CreateStudy(study);
  } catch (const choicebo::Error& error) {
    if (error.reason() != v1::ERROR_REASON_STUDY_EXISTS) throw;
    return client.OpenStudy(name);
  }
}

// Returns false when the input ends.
bool Judge(const choicebo::Study& study, const v1::Comparison& comparison) {
  std::cout << "Best of";
  for (const std::string& label : comparison.labels()) std::cout << ' ' << label;
  std::cout << '?' << std::endl;

  std::string line;
  if (!std::getline(std::cin, line)) return false;
  std::istringstream words(line);
  const std::set<std::string> typed(std::istream_iterator<std::string>(words), {});
  choicebo::Ids chosen;
  for (int i = 0; i < comparison.labels_size(); ++i) {
    if (typed.count(comparison.labels(i))) chosen.push_back(comparison.candidate_ids(i));
  }
  // After a slip of the finger the comparison stays open, so it comes up again.
  if (!chosen.empty() && chosen.size() == typed.size()) study.Tell(comparison, chosen);
  return true;
}

void Run(const choicebo::Study& study) {
  for (;;) {
    const auto [candidates, comparisons] = study.GetOpenWork();
    for (const v1::Candidate& candidate : candidates) {
      std::cout << "Make part " << candidate.label() << ": "
                << choicebo::Number(candidate.settings(), "melt_temp") << " C, "
                << choicebo::Number(candidate.settings(), "cooling_s") << " s, "
                << choicebo::Text(candidate.settings(), "resin") << std::endl;
      study.Report(candidate.id(), v1::CANDIDATE_STATUS_MADE);
    }
    if (!comparisons.empty()) {
      if (!Judge(study, comparisons.front())) break;
    } else {
      const v1::AskResponse asked = study.Ask();
      if (asked.candidates().empty() && asked.comparisons().empty()) break;
    }
  }
  for (const v1::Recommendation& best : study.Recommend()) {
    std::cout << "Recommended: part " << best.candidate().label() << " (" << best.probability()
              << ")\n";
  }
}

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: controller HOST:PORT STUDY\n";
    return 2;
  }
  choicebo::Options options;
  if (const char* token = std::getenv("CHOICEBO_TOKEN")) options.token = token;
  try {
    Run(OpenStudy(choicebo::Client(argv[1], options), argv[2]));
  } catch (const choicebo::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
