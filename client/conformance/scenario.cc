#include <choicebo/client.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

namespace v1 = choicebo::v1;
using choicebo::Number;

std::string Read(const char* variable) {
  std::ostringstream content;
  content << std::ifstream(std::getenv(variable), std::ios::binary).rdbuf();
  return content.str();
}

choicebo::Client Connect(const char* address, const std::string& token, int timeout_ms = 300000) {
  choicebo::Options options;
  options.token = token;
  options.tls = choicebo::Tls{Read("CA"), Read("CERT"), Read("KEY"), ""};
  options.timeout = std::chrono::milliseconds(timeout_ms);
  return choicebo::Client(std::getenv(address), options);
}

template <class... Words>
void Say(const Words&... words) {
  ((std::cout << words << ' '), ...) << std::endl;
}

template <class Call>
void Refused(const char* step, Call call) {
  try {
    call();
    Say(step, "accepted");
  } catch (const choicebo::Error& error) {
    const bool given = error.reason() != v1::ERROR_REASON_UNSPECIFIED;
    const std::string name = v1::ErrorReason_Name(error.reason());
    Say(step, error.code(), given ? name.substr(sizeof "ERROR_REASON_" - 1) : "", error.field());
  }
}

choicebo::Settings Recipe(int temp, const std::string& resin = "abs") {
  return {{"temp", temp}, {"speed", 50.5}, {"cooling", 10}, {"résine", resin}};
}

int main() {
  std::cout.precision(17);
  const std::string name = std::getenv("STUDY"), token = std::getenv("TOKEN");
  const choicebo::Client client = Connect("ADDRESS", token);

  v1::Study definition = choicebo::Define(
      name,
      {choicebo::Float("temp", 200, 260, 1),
       choicebo::Float("speed", 5, 500, std::nullopt, choicebo::Scale::kLog),
       choicebo::Int("cooling", 4, 30), choicebo::Category("résine", {"abs", "pla"})},
      {choicebo::AtMost({{"temp", 1}, {"cooling", 2}}, 290)});
  definition.mutable_options()->set_utilities(1);
  definition.mutable_options()->set_seed(7);
  definition.mutable_options()->set_initial_candidates(4);
  const choicebo::Study study = client.CreateStudy(definition);

  std::map<std::string, double> speeds;
  for (int round = 0; round < 4; ++round) {
    const v1::AskResponse asked = study.Ask();
    for (const v1::Candidate& part : asked.candidates()) {
      const auto& settings = part.settings();
      speeds[part.id()] = Number(settings, "speed");
      Say("candidate", part.label(), Number(settings, "temp"), Number(settings, "speed"),
          Number(settings, "cooling"), choicebo::Text(settings, "résine"));
    }
    for (const v1::Comparison& comparison : asked.comparisons()) {
      std::string labels;
      for (const std::string& label : comparison.labels()) labels += label + ' ';
      Say("comparison", labels);
      const auto& ids = comparison.candidate_ids();
      const auto slower = [&](const auto& a, const auto& b) { return speeds[a] < speeds[b]; };
      study.Tell(comparison, {*std::max_element(ids.begin(), ids.end(), slower)}, "day shift");
    }
  }
  for (const auto& best : study.Recommend()) {
    Say("recommended", best.candidate().label(), best.probability());
  }
  const v1::Prediction prediction = study.Predict({Recipe(210), Recipe(250)});
  Say("predicted", prediction.probabilities(0), prediction.probabilities(1));
  const v1::Diagnosis diagnosis = study.Diagnose();
  Say("diagnosed", diagnosis.utilities(), diagnosis.judges(0).name());

  const auto parts = study.Candidates();
  Refused("not-shown", [&] { study.Tell({parts[0].id(), parts[1].id()}, {parts[2].id()}); });
  Refused("unknown-category", [&] { study.Add({Recipe(210, "wood")}); });

  const v1::AskResponse first = study.Ask(1, {}, "once");
  Say("repeated", first.candidates(0).label(), study.Ask(1, {}, "once").candidates(0).label());
  Refused("reused", [&] { study.Ask(2, {}, "once"); });

  const choicebo::OpenWork work = study.GetOpenWork();
  Say("open", work.candidates.at(0).label(),
      static_cast<int>(work.comparisons.size()) - first.comparisons_size());
  const v1::Choice skip = study.Skip(work.comparisons.at(0));
  study.Retract(skip.id());
  Say("retracted", study.Choices(v1::CHOICE_STATUS_RETRACTED).size());
  study.Report(work.candidates[0].id(), v1::CANDIDATE_STATUS_FAILED);
  Say("failed", study.Candidates(v1::CANDIDATE_STATUS_FAILED).at(0).label());
  study.AttachPhoto(parts[0].id(), Read("PHOTO"));
  const v1::GetPhotoResponse photo = study.Photo(parts[0].id());
  Say("photo", photo.media_type(), photo.image().size());

  Say("lose-next-reply");
  std::cin.get();
  const std::string label = study.Add({Recipe(220)}).at(0).label();
  Say("lost-reply", label, study.Info().counts().candidates());

  study.Add(std::vector(1100, Recipe(230)));
  const auto all = study.Candidates();
  Say("paged", all.size(), all.front().label(), all.back().label());

  v1::Study changes;
  changes.set_paused(true);
  changes.mutable_options()->set_set_size(2);
  Say("updated", study.Update(changes, {"paused", "options.set_size"}).options().set_size());
  Refused("paused", [&] { study.Ask(); });

  Refused("bad-token", [&] { Connect("ADDRESS", "wrong").Studies(); });
  Refused("viewer", [&] { Connect("ADDRESS", std::getenv("VIEWER")).OpenStudy(name).Delete(); });
  Refused("silent", [&] { Connect("SILENT", token, 300).Studies(); });
  Refused("nobody", [&] { Connect("NOBODY", token).Studies(); });

  const auto studies = client.Studies();
  Say("listed", std::count_if(studies.begin(), studies.end(),
                              [&](const v1::Study& other) { return other.name() == name; }));
  study.Delete();
  Refused("deleted", [&] { study.Info(); });
}
