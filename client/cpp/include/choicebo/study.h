#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "choicebo/connection.h"
#include "choicebo/values.h"

namespace choicebo {

using Ids = std::vector<std::string>;
// Tiers of parts that a judge likes equally, the best first: {{b}, {a, c}}. It may stop early.
using Ranking = std::vector<Ids>;

// What earlier Asks left to do.
struct OpenWork {
  std::vector<v1::Candidate> candidates;
  std::vector<v1::Comparison> comparisons;
};

// One study on a server. It is cheap to copy, and threads may share it. Every failure throws
// Error. service.proto states what each call does. An empty `request_id` gets a random one.
class Study {
 public:
  const std::string& name() const { return name_; }

  // New candidates to make, and comparisons to show.
  v1::AskResponse Ask(std::optional<int> count = std::nullopt, const Settings& context = {},
                      const std::string& request_id = "") const;
  // The same with any fields, such as the `batch` in which the parts will be made.
  v1::AskResponse AskWith(const v1::AskRequest& request) const;
  // Fresh parts of the concluded recipe and of the reference's, in blind pairs: by default the
  // fewest that could end the test, and none once it has ended. With `pairs`, an unproven test
  // goes on.
  v1::AskResponse AskToConfirm(std::optional<int> pairs = std::nullopt,
                               const Settings& context = {},
                               const std::string& request_id = "") const;

  // Records the parts that nothing else shown clearly beats.
  v1::Choice Tell(const v1::Comparison& comparison, const Ids& chosen,
                  const std::string& judge = "", const std::string& request_id = "") const;
  // The same for a set of the caller's own.
  v1::Choice Tell(const Ids& shown, const Ids& chosen, const std::string& judge = "",
                  const std::string& request_id = "") const;
  // Records the parts' order by overall liking.
  v1::Choice TellRanked(const v1::Comparison& comparison, const Ranking& ranked,
                        const std::string& judge = "", const std::string& request_id = "") const;
  v1::Choice TellRanked(const Ids& shown, const Ranking& ranked, const std::string& judge = "",
                        const std::string& request_id = "") const;
  v1::Choice Skip(const v1::Comparison& comparison, const std::string& judge = "",
                  const std::string& request_id = "") const;
  // Records whether one part will do, its score on the study's scale, or remarks on it.
  v1::Mark Mark(const v1::NewMark& mark, const std::string& request_id = "") const;
  // Records what became of a candidate. CANDIDATE_STATUS_UNSPECIFIED leaves its status as it is.
  v1::TellResponse Report(const std::string& candidate_id, v1::CandidateStatus status,
                          const std::map<std::string, double>& measurements = {},
                          const std::string& request_id = "") const;
  // The same with any fields, such as the `settings` that were really run, or the `batch`.
  v1::TellResponse Report(const v1::Report& report, const std::string& request_id = "") const;
  // Records choices and reports, all or none.
  v1::TellResponse TellAll(const std::vector<v1::NewChoice>& choices,
                           const std::vector<v1::Report>& reports = {},
                           const std::string& request_id = "") const;
  v1::Choice Retract(const std::string& choice_id, const std::string& request_id = "") const;
  v1::Mark RetractMark(const std::string& mark_id, const std::string& request_id = "") const;

  // Records parts that were made, and that the service did not propose.
  std::vector<v1::Candidate> Add(const std::vector<Settings>& recipes,
                                 const std::string& request_id = "") const;
  // The same with any fields, such as the `measurements` and the `batch` of a part of production.
  std::vector<v1::Candidate> AddWith(const std::vector<v1::NewCandidate>& parts,
                                     const std::string& request_id = "") const;

  // Whole lists, oldest first.
  std::vector<v1::Candidate> Candidates(v1::CandidateStatus status = {}) const;
  std::vector<v1::Comparison> Comparisons(v1::ComparisonStatus status = {},
                                          const std::optional<std::string>& for_judge = {}) const;
  std::vector<v1::Choice> Choices(v1::ChoiceStatus status = {}) const;
  std::vector<v1::Mark> Marks(v1::ChoiceStatus status = {}) const;
  OpenWork GetOpenWork() const;
  // The only recipes that may be proposed. It is empty if the study has no catalogue.
  std::vector<Settings> Catalogue() const;

  // The one recipe to run, with its window and the evidence for it.
  v1::Conclusion Conclude(const v1::ConcludeRequest& request = {}) const;
  // The best parts made so far, the surest first.
  std::vector<v1::Recommendation> Recommend(const Settings& context = {},
                                            std::optional<int> limit = std::nullopt) const;
  // What a judge would choose from one set of settings.
  v1::Prediction Predict(const std::vector<Settings>& set) const;
  v1::Diagnosis Diagnose() const;
  // Whether the reference's recipe has drifted in production, and the settings to run now.
  v1::Watch Watch(const Settings& context = {}) const;

  v1::Candidate AttachPhoto(const std::string& candidate_id, const std::string& image,
                            const std::string& request_id = "") const;
  v1::Candidate RemovePhoto(const std::string& candidate_id,
                            const std::string& request_id = "") const;
  v1::GetPhotoResponse Photo(const std::string& candidate_id) const;

  // The study's definition and counts as they are now.
  v1::Study Info() const;
  // Gives the fields at `paths`, such as "paused" or "options.set_size", their values in `changes`.
  v1::Study Update(v1::Study changes, const std::vector<std::string>& paths,
                   const std::string& request_id = "") const;
  // The same with any fields, such as a `catalogue`, or the `earlier_settings` of a new parameter.
  v1::Study UpdateWith(v1::UpdateStudyRequest request, const std::vector<std::string>& paths) const;
  // Removes the study with its history and photos, for good.
  void Delete(const std::string& etag = "", const std::string& request_id = "") const;

  // Makes a call with any fields of its request, and fills in the study's name:
  // Call(&Stub::ImportHistory, request).
  template <class Request, class Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                Request request) const {
    request.set_study(name_);
    return connection_->Call(method, std::move(request));
  }

 private:
  friend class Client;
  Study(std::shared_ptr<internal::Connection> connection, std::string name)
      : connection_(std::move(connection)), name_(std::move(name)) {}

  template <class Request>
  Request Read() const;
  template <class Request>
  Request Write(const std::string& request_id) const;

  std::shared_ptr<internal::Connection> connection_;
  std::string name_;
};

}  // namespace choicebo
