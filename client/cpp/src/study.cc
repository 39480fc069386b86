#include "choicebo/study.h"

namespace choicebo {
namespace {

template <class Item>
std::vector<Item> ToVector(const google::protobuf::RepeatedPtrField<Item>& items) {
  return {items.begin(), items.end()};
}

template <class Item>
void Append(std::vector<Item>& all, const google::protobuf::RepeatedPtrField<Item>& items) {
  all.insert(all.end(), items.begin(), items.end());
}

v1::NewChoice Answer(const Ids& chosen, const std::string& judge) {
  v1::NewChoice choice;
  choice.mutable_chosen_ids()->Add(chosen.begin(), chosen.end());
  choice.set_judge(judge);
  return choice;
}

v1::NewChoice RankedAnswer(const Ranking& ranked, const std::string& judge) {
  v1::NewChoice choice;
  for (const Ids& tier : ranked) choice.add_ranked()->mutable_ids()->Add(tier.begin(), tier.end());
  choice.set_judge(judge);
  return choice;
}

v1::AskRequest Asking(std::optional<int> count, const Settings& context,
                      const std::string& request_id) {
  v1::AskRequest request;
  if (count) request.set_count(*count);
  if (!context.empty()) *request.mutable_context() = ToStruct(context);
  request.set_request_id(request_id);
  return request;
}

}  // namespace

template <class Request>
Request Study::Read() const {
  Request request;
  request.set_study(name_);
  return request;
}

template <class Request>
Request Study::Write(const std::string& request_id) const {
  auto request = Read<Request>();
  request.set_request_id(request_id);
  return request;
}

v1::AskResponse Study::Ask(std::optional<int> count, const Settings& context,
                           const std::string& request_id) const {
  return AskWith(Asking(count, context, request_id));
}

v1::AskResponse Study::AskWith(const v1::AskRequest& request) const {
  return Call(&Stub::Ask, request);
}

v1::AskResponse Study::AskToConfirm(std::optional<int> pairs, const Settings& context,
                                    const std::string& request_id) const {
  v1::AskRequest request = Asking(pairs, context, request_id);
  request.set_confirm(true);
  return AskWith(request);
}

v1::Choice Study::Tell(const v1::Comparison& comparison, const Ids& chosen,
                       const std::string& judge, const std::string& request_id) const {
  v1::NewChoice choice = Answer(chosen, judge);
  choice.set_comparison_id(comparison.id());
  return TellAll({choice}, {}, request_id).choices(0);
}

v1::Choice Study::Tell(const Ids& shown, const Ids& chosen, const std::string& judge,
                       const std::string& request_id) const {
  v1::NewChoice choice = Answer(chosen, judge);
  choice.mutable_shown_ids()->Add(shown.begin(), shown.end());
  return TellAll({choice}, {}, request_id).choices(0);
}

v1::Choice Study::TellRanked(const v1::Comparison& comparison, const Ranking& ranked,
                             const std::string& judge, const std::string& request_id) const {
  v1::NewChoice choice = RankedAnswer(ranked, judge);
  choice.set_comparison_id(comparison.id());
  return TellAll({choice}, {}, request_id).choices(0);
}

v1::Choice Study::TellRanked(const Ids& shown, const Ranking& ranked, const std::string& judge,
                             const std::string& request_id) const {
  v1::NewChoice choice = RankedAnswer(ranked, judge);
  choice.mutable_shown_ids()->Add(shown.begin(), shown.end());
  return TellAll({choice}, {}, request_id).choices(0);
}

v1::Choice Study::Skip(const v1::Comparison& comparison, const std::string& judge,
                       const std::string& request_id) const {
  v1::NewChoice choice = Answer({}, judge);
  choice.set_comparison_id(comparison.id());
  choice.set_skip(true);
  return TellAll({choice}, {}, request_id).choices(0);
}

v1::Mark Study::Mark(const v1::NewMark& mark, const std::string& request_id) const {
  auto request = Write<v1::TellRequest>(request_id);
  *request.add_marks() = mark;
  return connection_->Call(&Stub::Tell, request).marks(0);
}

v1::TellResponse Study::Report(const std::string& candidate_id, v1::CandidateStatus status,
                               const std::map<std::string, double>& measurements,
                               const std::string& request_id) const {
  v1::Report report;
  report.set_candidate_id(candidate_id);
  report.set_status(status);
  report.mutable_measurements()->insert(measurements.begin(), measurements.end());
  return Report(report, request_id);
}

v1::TellResponse Study::Report(const v1::Report& report, const std::string& request_id) const {
  return TellAll({}, {report}, request_id);
}

v1::TellResponse Study::TellAll(const std::vector<v1::NewChoice>& choices,
                                const std::vector<v1::Report>& reports,
                                const std::string& request_id) const {
  auto request = Write<v1::TellRequest>(request_id);
  request.mutable_choices()->Add(choices.begin(), choices.end());
  request.mutable_reports()->Add(reports.begin(), reports.end());
  return connection_->Call(&Stub::Tell, request);
}

v1::Choice Study::Retract(const std::string& choice_id, const std::string& request_id) const {
  auto request = Write<v1::RetractChoiceRequest>(request_id);
  request.set_choice_id(choice_id);
  return connection_->Call(&Stub::RetractChoice, request).choice();
}

v1::Mark Study::RetractMark(const std::string& mark_id, const std::string& request_id) const {
  auto request = Write<v1::RetractMarkRequest>(request_id);
  request.set_mark_id(mark_id);
  return connection_->Call(&Stub::RetractMark, request).mark();
}

std::vector<v1::Candidate> Study::Add(const std::vector<Settings>& recipes,
                                      const std::string& request_id) const {
  std::vector<v1::NewCandidate> parts;
  for (const Settings& recipe : recipes) {
    *parts.emplace_back().mutable_settings() = ToStruct(recipe);
  }
  return AddWith(parts, request_id);
}

std::vector<v1::Candidate> Study::AddWith(const std::vector<v1::NewCandidate>& parts,
                                          const std::string& request_id) const {
  auto request = Write<v1::AddCandidatesRequest>(request_id);
  request.mutable_candidates()->Add(parts.begin(), parts.end());
  return ToVector(connection_->Call(&Stub::AddCandidates, request).candidates());
}

std::vector<v1::Candidate> Study::Candidates(v1::CandidateStatus status) const {
  auto request = Read<v1::ListCandidatesRequest>();
  request.set_status(status);
  std::vector<v1::Candidate> all;
  connection_->Pages(&Stub::ListCandidates, request,
                     [&](const auto& page) { Append(all, page.candidates()); });
  return all;
}

std::vector<v1::Comparison> Study::Comparisons(v1::ComparisonStatus status,
                                               const std::optional<std::string>& for_judge) const {
  auto request = Read<v1::ListComparisonsRequest>();
  request.set_status(status);
  if (for_judge) request.set_for_judge(*for_judge);
  std::vector<v1::Comparison> all;
  connection_->Pages(&Stub::ListComparisons, request,
                     [&](const auto& page) { Append(all, page.comparisons()); });
  return all;
}

std::vector<v1::Choice> Study::Choices(v1::ChoiceStatus status) const {
  auto request = Read<v1::ListChoicesRequest>();
  request.set_status(status);
  std::vector<v1::Choice> all;
  connection_->Pages(&Stub::ListChoices, request,
                     [&](const auto& page) { Append(all, page.choices()); });
  return all;
}

std::vector<v1::Mark> Study::Marks(v1::ChoiceStatus status) const {
  auto request = Read<v1::ListMarksRequest>();
  request.set_status(status);
  std::vector<v1::Mark> all;
  connection_->Pages(&Stub::ListMarks, request,
                     [&](const auto& page) { Append(all, page.marks()); });
  return all;
}

OpenWork Study::GetOpenWork() const {
  // Comparisons first: an Ask that lands in between then adds no part that is missing here.
  OpenWork work;
  work.comparisons = Comparisons(v1::COMPARISON_STATUS_OPEN);
  work.candidates = Candidates(v1::CANDIDATE_STATUS_PENDING);
  return work;
}

std::vector<Settings> Study::Catalogue() const {
  auto request = Read<v1::GetCatalogueRequest>();
  std::vector<Settings> all;
  do {
    const auto page = connection_->Call(&Stub::GetCatalogue, request);
    for (Settings& recipe : ToRecipes(page.catalogue())) all.push_back(std::move(recipe));
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return all;
}

v1::Conclusion Study::Conclude(const v1::ConcludeRequest& request) const {
  return Call(&Stub::Conclude, request).conclusion();
}

std::vector<v1::Recommendation> Study::Recommend(const Settings& context,
                                                 std::optional<int> limit) const {
  auto request = Read<v1::RecommendRequest>();
  if (!context.empty()) *request.mutable_context() = ToStruct(context);
  if (limit) request.set_limit(*limit);
  return ToVector(connection_->Call(&Stub::Recommend, request).recommendations());
}

v1::Prediction Study::Predict(const std::vector<Settings>& set) const {
  auto request = Read<v1::PredictRequest>();
  v1::SettingsSet& members = *request.add_sets();
  for (const Settings& settings : set) *members.add_settings() = ToStruct(settings);
  return connection_->Call(&Stub::Predict, request).predictions(0);
}

v1::Diagnosis Study::Diagnose() const {
  return connection_->Call(&Stub::Diagnose, Read<v1::DiagnoseRequest>()).diagnosis();
}

v1::Watch Study::Watch(const Settings& context) const {
  auto request = Read<v1::WatchRequest>();
  if (!context.empty()) *request.mutable_context() = ToStruct(context);
  return connection_->Call(&Stub::Watch, request).watch();
}

v1::Candidate Study::AttachPhoto(const std::string& candidate_id, const std::string& image,
                                 const std::string& request_id) const {
  auto request = Write<v1::AttachPhotoRequest>(request_id);
  request.set_candidate_id(candidate_id);
  request.set_image(image);
  return connection_->Call(&Stub::AttachPhoto, request).candidate();
}

v1::Candidate Study::RemovePhoto(const std::string& candidate_id,
                                 const std::string& request_id) const {
  auto request = Write<v1::AttachPhotoRequest>(request_id);
  request.set_candidate_id(candidate_id);
  request.set_remove(true);
  return connection_->Call(&Stub::AttachPhoto, request).candidate();
}

v1::GetPhotoResponse Study::Photo(const std::string& candidate_id) const {
  auto request = Read<v1::GetPhotoRequest>();
  request.set_candidate_id(candidate_id);
  return connection_->Call(&Stub::GetPhoto, request);
}

v1::Study Study::Info() const {
  return connection_->Call(&Stub::GetStudy, Read<v1::GetStudyRequest>()).study();
}

v1::Study Study::Update(v1::Study changes, const std::vector<std::string>& paths,
                        const std::string& request_id) const {
  v1::UpdateStudyRequest request;
  *request.mutable_study() = std::move(changes);
  request.set_request_id(request_id);
  return UpdateWith(std::move(request), paths);
}

v1::Study Study::UpdateWith(v1::UpdateStudyRequest request,
                            const std::vector<std::string>& paths) const {
  request.mutable_study()->set_name(name_);
  request.mutable_update_mask()->mutable_paths()->Add(paths.begin(), paths.end());
  return connection_->Call(&Stub::UpdateStudy, request).study();
}

void Study::Delete(const std::string& etag, const std::string& request_id) const {
  auto request = Write<v1::DeleteStudyRequest>(request_id);
  request.set_etag(etag);
  connection_->Call(&Stub::DeleteStudy, request);
}

}  // namespace choicebo
