#include <choicebo/client.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <regex>
#include <sstream>

namespace v1 = choicebo::v1;
using choicebo::Number;

std::string Read(const char* variable) {
  std::ostringstream content;
  content << std::ifstream(std::getenv(variable), std::ios::binary).rdbuf();
  return content.str();
}

choicebo::Client Connect(const char* address, const std::string& token, int timeout_ms = 300000,
                         int retry_ms = 30000) {
  choicebo::Options options;
  options.token = token;
  options.tls = choicebo::Tls{Read("CA"), Read("CERT"), Read("KEY"), ""};
  options.timeout = std::chrono::milliseconds(timeout_ms);
  options.retry_for = std::chrono::milliseconds(retry_ms);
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

// An enum's constant without its prefix, in lower case.
std::string Short(const std::string& constant) {
  std::string word = std::regex_replace(constant, std::regex(".*(QUESTION|ROLE|STATUS|STEP)_"), "");
  for (char& letter : word) letter = std::tolower(letter);
  return word;
}

std::string Joined(const google::protobuf::RepeatedPtrField<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += word + ' ';
  return line;
}

v1::NewMark Scored(const std::string& candidate_id, double score) {
  v1::NewMark mark;
  mark.set_candidate_id(candidate_id);
  mark.set_score(score);
  return mark;
}

void RankBySugar(const choicebo::Study& study, const v1::AskResponse& asked) {
  std::map<std::string, double> sugar;
  for (const auto& part : study.Candidates()) sugar[part.id()] = Number(part.settings(), "sugar");
  for (const v1::Candidate& part : asked.candidates()) {
    Say("part", part.label(), sugar[part.id()], Number(part.settings(), "bake"),
        Short(v1::CandidateRole_Name(part.role())),
        part.has_pairing() ? part.pairing().test() : "none");
  }
  for (const v1::Comparison& comparison : asked.comparisons()) {
    Say("question", Short(v1::Question_Name(comparison.question())), Joined(comparison.labels()));
    choicebo::Ranking ranked;
    for (const std::string& id : comparison.candidate_ids()) ranked.push_back({id});
    std::stable_sort(ranked.begin(), ranked.end(),
                     [&](const auto& a, const auto& b) { return sugar[a[0]] > sugar[b[0]]; });
    study.TellRanked(comparison, ranked, "panel");
  }
}

void Conclude(const choicebo::Study& study) {
  const v1::Conclusion end = study.Conclude();
  const auto found = end.window().find("sugar");  // there is none unless the data support one
  const v1::Range window = found == end.window().end() ? v1::Range() : found->second;
  Say("concluded", Short(v1::ConclusionStatus_Name(end.status())), end.is_reference(),
      Number(end.settings(), "sugar"), window.low(), window.high(), end.beats_reference().mean(),
      end.by_judge().count("panel") ? end.by_judge().at("panel").mean() : 0);
  Say("advised", Short(v1::NextStep_Name(end.advice().step())), end.advice().notice().code());
  if (end.has_confirmation()) {
    const v1::Confirmation& tally = end.confirmation();
    Say("tally", Short(v1::ConclusionStatus_Name(tally.status())), tally.wins(), tally.losses(),
        tally.share(), tally.margin());
  }
}

void ForOneJudge(const choicebo::Study& study) {
  v1::ConcludeRequest own, fairest;
  own.set_judge("panel");
  fairest.set_least_pleased(true);
  v1::RecommendRequest request;
  request.set_judge("panel");
  const v1::RecommendResponse best = study.Call(&choicebo::Stub::Recommend, request);
  Say("tastes", Number(study.Conclude(own).settings(), "sugar"),
      Number(study.Conclude(fairest).settings(), "sugar"), best.recommendations_size());
  Say("cautions", best.warnings_size(), best.notices_size());
  request.set_judge("nobody");
  Refused("no-such-judge", [&] { study.Call(&choicebo::Stub::Recommend, request); });
}

void OneRecipe(const choicebo::Client& client, const std::string& name) {
  v1::Study definition =
      choicebo::Define(name, {choicebo::Int("sugar", 10, 40), choicebo::Float("bake", 8, 20)});
  v1::Objective& cost = *definition.add_objectives();
  cost.set_name("cost");
  cost.set_goal(v1::GOAL_MINIMIZE);
  definition.mutable_scale()->set_high(10);
  definition.mutable_options()->set_aim("one");
  definition.mutable_options()->set_budget(5);
  definition.mutable_options()->set_seed(7);
  const choicebo::Study study =
      client.CreateStudyWithReference(definition, {{"sugar", 10}, {"bake", 12.5}});
  Refused("too-early", [&] { study.Conclude(); });
  RankBySugar(study, study.Ask(4));

  const auto parts = study.Candidates();
  const std::string today = parts[0].id(), b = parts[1].id(), c = parts[2].id();
  const v1::Choice tied = study.TellRanked({today, b, c}, {{b, c}, {today}});
  Say("tied", tied.ranked(0).ids_size(), tied.ranked(1).ids_size());
  Refused("not-ranked", [&] { study.TellRanked({today, b}, {{c}}); });

  v1::NewMark rejection = Scored(today, 0);
  rejection.set_acceptable(false);
  rejection.set_judge("panel");
  study.Mark(rejection);
  const v1::Mark slip = study.RetractMark(study.Mark(Scored(b, 1)).id());
  const v1::Mark kept = study.Marks(v1::CHOICE_STATUS_ACTIVE).back();
  Say("marked", study.Marks().size(), Short(v1::ChoiceStatus_Name(slip.status())),
      kept.has_acceptable() && !kept.acceptable(), kept.has_score() && kept.score() == 0,
      kept.judge());
  Refused("off-scale", [&] { study.Mark(Scored(b, 11)); });

  ForOneJudge(study);
  Conclude(study);
  RankBySugar(study, study.AskToConfirm(8));
  Conclude(study);
  Say("ended", study.AskToConfirm().candidates_size());

  v1::Study changes;
  changes.set_reference_id(b);
  changes.set_favour("cost");
  const v1::Study info = study.Update(changes, {"reference_id", "favour"});
  Say("terms", info.options().aim(), info.options().budget(), info.favour(), info.scale().low(),
      info.scale().high(), info.reference_id() == b);
}

choicebo::Settings Biscuit(int row) {
  const double bake = 8 + row / 16384.0;
  return {{"sugar", 10 + row % 5}, {"bake", bake}, {"tin", 20}, {"flour", "wholegrain"}};
}

void WithinLimits(const choicebo::Client& client, const std::string& name) {
  const v1::Parameter sugar = choicebo::Int("sugar", 10, 40), bake = choicebo::Float("bake", 8, 20);
  v1::Study definition = choicebo::Define(
      name + "-tins",
      {choicebo::WithMaxMove(sugar, 5), bake, choicebo::Levels("tin", {18, 20, 26})});
  *definition.add_formulas() = choicebo::FormulaAtMost("sugar * bake / tin", 15);
  v1::Objective& cost = *definition.add_objectives();
  cost.set_name("cost");
  cost.set_goal(v1::GOAL_MINIMIZE);
  cost.set_formula("sugar / 4");
  v1::Objective& moisture = *definition.add_objectives();
  moisture.set_name("moisture");
  moisture.set_at_most(5);
  definition.add_learn_from(name);
  definition.mutable_options()->set_same_batch(true);
  definition.mutable_options()->set_questions_per_ask(1);
  definition.mutable_options()->set_seed(7);
  const choicebo::Study study =
      client.CreateStudyWithReference(definition, {{"sugar", 10}, {"bake", 12.5}, {"tin", 20}});
  v1::Study salted;
  *salted.add_formulas() = choicebo::FormulaAtLeast("salt", 1);
  Refused("bad-formula", [&] { study.Update(salted, {"formulas"}); });
  const v1::AskResponse asked = study.Ask(3);
  for (const v1::Candidate& part : asked.candidates()) {
    const auto& settings = part.settings();
    Say("move", Number(settings, "sugar"), Number(settings, "bake"), Number(settings, "tin"));
  }
  Say("capped", asked.comparisons_size());

  const std::string& id = asked.candidates(0).id();
  v1::Report run, correction;
  run.set_candidate_id(id);
  *run.mutable_settings() = choicebo::ToStruct({{"bake", 13.25}});
  (*run.mutable_measurements())["moisture"] = 3;
  study.Report(run);
  correction.set_candidate_id(id);
  correction.add_removed_measurements("moisture");
  study.Report(correction);
  study.AttachPhoto(id, Read("PHOTO"));
  const v1::Candidate part = study.RemovePhoto(id);
  Say("overridden", Number(part.settings(), "bake"), Number(part.proposed_settings(), "bake"),
      part.measurements().count("moisture"), part.photo_id().size());

  const v1::Prediction prediction = study.Predict(
      {{{"sugar", 12}, {"bake", 20}, {"tin", 20}}, {{"sugar", 40}, {"bake", 20}, {"tin", 20}}});
  for (const v1::Forecast& forecast : prediction.forecasts()) {
    Say("forecast", forecast.allowed(), forecast.readings().at("cost").mean());
    for (const v1::Notice& notice : forecast.notices()) {
      Say("notice", notice.code(), notice.subject(), notice.arguments().fields().count("breaches"));
    }
  }

  std::vector<choicebo::Settings> recipes;
  for (int row = 0; row < 100000; ++row) recipes.push_back(Biscuit(row));
  v1::UpdateStudyRequest wider;
  *wider.mutable_study() =
      choicebo::Define(name, {sugar, bake, choicebo::Levels("tin", {18, 20, 26}, {26}),
                              choicebo::Category("flour", {"wheat", "wholegrain"}, {"wheat"})});
  *wider.mutable_earlier_settings() = choicebo::ToStruct({{"flour", "wheat"}});
  *wider.mutable_catalogue() = choicebo::ToCatalogue(recipes);
  const v1::Study info = study.UpdateWith(wider, {"parameters", "catalogue"});
  const auto listed = study.Catalogue();
  Say("widened", choicebo::Text(study.Candidates()[0].settings(), "flour"),
      info.parameters(2).levels().withdrawn(0), info.parameters(3).categories().withdrawn(0));
  Say("catalogue", info.counts().catalogue(), listed.size(),
      std::get<double>(listed.back().at("bake")), std::get<std::string>(listed.back().at("flour")));
  const auto picked = study.Ask(1).candidates(0).settings();
  Say("picked", Number(picked, "sugar"), Number(picked, "bake"), Number(picked, "tin"),
      choicebo::Text(picked, "flour"));
  study.Update({}, {"catalogue"});
  Say("uncatalogued", study.Catalogue().size(), info.learn_from_size(),
      info.options().same_batch());
}

v1::NewMark Remarked(const std::string& candidate_id, const std::map<std::string, int>& remarks) {
  v1::NewMark mark;
  mark.set_candidate_id(candidate_id);
  mark.mutable_remarks()->insert(remarks.begin(), remarks.end());
  return mark;
}

double Bore(int row) { return (12015 + row * 7 % 5 * 5 + (row >= 32 ? 100 : 0)) / 1000.0; }

void InProduction(const choicebo::Study& study) {
  v1::Watch seen;
  for (const int first : {0, 20}) {
    v1::NewCandidate part;
    *part.mutable_settings() = study.Watch().settings();
    std::vector<v1::NewCandidate> parts;
    for (int row = first; row < first + 20; ++row) {
      (*part.mutable_measurements())["bore"] = Bore(row);
      parts.push_back(part);
    }
    study.AddWith(parts);
    seen = study.Watch();
    Say("watched", seen.drifted(), seen.has_since() ? seen.since().label() : "0",
        Number(seen.settings(), "oven"), Joined(seen.names()));
  }
  const v1::ControlChart& chart = seen.charts(0);
  Say("charted", chart.name(), chart.points().rbegin()->value(), seen.advice().code());
  const v1::Conclusion end = study.Conclude();
  Say("drift", end.drift().since().label(), Short(v1::NextStep_Name(end.advice().step())));
}

void InAPlant(const choicebo::Client& client, const std::string& name) {
  v1::Study definition = choicebo::Define(name + "-lids", {choicebo::Float("oven", 160, 220)});
  v1::Objective& bore = *definition.add_objectives();
  bore.set_name("bore");
  bore.set_target(12);
  bore.set_at_least(11.9);
  bore.set_at_most(12.1);
  v1::Trait& colour = *definition.add_traits();
  colour.set_name("colour");
  colour.set_too_little("pale");
  colour.set_too_much("dark");
  colour.add_rises_with("oven");
  definition.mutable_options()->set_aim("one");
  definition.mutable_options()->set_max_scrap(0.05);
  definition.mutable_options()->set_margin(0.3);
  definition.mutable_options()->set_seed(7);
  const choicebo::Study study = client.CreateStudyWithReference(definition, {{"oven", 200}});
  definition.add_traits()->set_name("flash");
  const v1::Study info = study.Update(definition, {"traits"});
  Say("plant", info.options().max_scrap(), info.options().margin(), info.objectives(0).target(),
      info.traits(0).too_much(), info.traits(1).name());

  v1::AskRequest request;
  request.set_count(4);
  request.set_batch("tuesday early");
  const v1::AskResponse asked = study.AskWith(request);
  v1::Report late;
  late.set_candidate_id(asked.candidates(3).id());
  late.set_batch("tuesday late");
  study.Report(late);
  for (const v1::Candidate& part : study.Candidates()) {
    const double heat = Number(part.settings(), "oven") - 190;
    study.Report(part.id(), v1::CANDIDATE_STATUS_UNSPECIFIED, {{"bore", 12 + heat / 400}});
    const v1::Mark mark =
        study.Mark(Remarked(part.id(), {{"colour", heat > 0 ? 1 : -1}, {"flash", 0}}));
    Say("remarked", heat, mark.remarks().at("colour"), mark.remarks().at("flash"), part.batch());
  }
  Refused("bad-remark", [&] { study.Mark(Remarked(asked.candidates(0).id(), {{"c+d", 1}})); });

  const v1::Comparison& comparison = asked.comparisons(0);
  const std::string judge = "Zoë & Al=1+1%";
  const v1::Choice choice = study.Tell(comparison, {comparison.candidate_ids(0)}, judge);
  try {
    study.Tell(comparison, {comparison.candidate_ids(1)}, judge);
  } catch (const choicebo::Error& error) {
    const auto& said = error.arguments();
    Say("arguments", said.at("code"), said.at("choice") == choice.id(), said.at("judge"));
  }

  const v1::Conclusion end = study.Conclude();
  Say("scrap", end.scrap().mean(), end.reference_scrap().mean(), end.cpk().at("bore").mean());
  for (const v1::TraitChange& trait : end.traits()) {
    Say("trait", trait.name(), trait.level().mean(), trait.reference_level().mean());
  }
  const v1::Diagnosis diagnosis = study.Diagnose();
  for (const v1::TraitReport& trait : diagnosis.traits()) {
    Say("slope", trait.name(), trait.remarks(), trait.slopes().at("oven").mean());
  }
  Say("cost", diagnosis.trial_cost().trials(), diagnosis.trial_cost().worse().mean());
  InProduction(study);
}

void OnALiveLine(const choicebo::Client& client, const std::string& name) {
  v1::Study definition = choicebo::Define(
      name + "-line", {choicebo::PerBatch(choicebo::Float("oven", 160, 220)),
                       choicebo::Category("cure", {"air", "uv"}),
                       choicebo::OnlyIf(choicebo::Float("dose", 1, 9), "cure", {"uv"}),
                       choicebo::Float("wax", 0, 2), choicebo::Float("talc", 0, 2)});
  *definition.add_at_most() = choicebo::AtMost(1, {"wax", "talc"});
  definition.mutable_options()->set_live(true);
  definition.mutable_options()->set_seed(7);
  const choicebo::Settings today = {{"oven", 200}, {"cure", "air"}, {"wax", 1}, {"talc", 0}};
  const choicebo::Study study = client.CreateStudyWithReference(definition, today);
  const v1::Study info = study.Info();
  Say("rules", info.options().live(), info.parameters(0).per_batch(),
      Joined(info.parameters(2).only_if().at("cure").values()), info.at_most(0).count());
  const v1::AskResponse asked = study.Ask(3);
  for (const v1::Candidate& part : asked.candidates()) {
    const auto& settings = part.settings();
    Say("trial", Number(settings, "oven"), choicebo::Text(settings, "cure"),
        Number(settings, "wax"), Number(settings, "talc"), choicebo::Has(settings, "dose"));
  }
  Say("held", asked.held());

  choicebo::Settings cured = today;
  cured["cure"] = "uv";
  cured["dose"] = 3;
  v1::UpdateStudyRequest request;
  *request.mutable_catalogue() = choicebo::ToCatalogue({today, cured});
  study.UpdateWith(request, {"catalogue"});
  const auto listed = study.Catalogue();
  Say("gaps", listed.at(0).size(), listed.at(1).size());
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
      Say("comparison", Joined(comparison.labels()));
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
  Refused("nobody", [&] { Connect("NOBODY", token, 300000, 300).Studies(); });

  const auto studies = client.Studies();
  Say("listed", std::count_if(studies.begin(), studies.end(),
                              [&](const v1::Study& other) { return other.name() == name; }));
  study.Delete();
  Refused("deleted", [&] { study.Info(); });

  OneRecipe(client, name);
  WithinLimits(client, name);
  InAPlant(client, name);
  OnALiveLine(client, name);
}
