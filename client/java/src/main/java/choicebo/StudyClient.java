package choicebo;

import choicebo.v1.*;
import choicebo.v1.ChoiceServiceGrpc.ChoiceServiceBlockingStub;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * One study on a server. Threads may share it. {@code service.proto} states what each call does,
 * and how it can fail.
 */
public final class StudyClient {
  private final Connection connection;
  private final String name;
  private final String requestId;

  StudyClient(Connection connection, String name, String requestId) {
    this.connection = connection;
    this.name = name;
    this.requestId = requestId;
  }

  public String name() {
    return name;
  }

  /** This study for one write under the caller's own id: {@code withRequestId(id).ask()}. */
  public StudyClient withRequestId(String requestId) {
    return new StudyClient(connection, name, requestId);
  }

  /** New candidates to make, and comparisons to show. */
  public AskResponse ask() {
    return ask(AskRequest.newBuilder());
  }

  public AskResponse ask(int count) {
    return ask(AskRequest.newBuilder().setCount(count));
  }

  /** Asks with the present value of every context parameter. */
  public AskResponse ask(Map<String, ?> context) {
    return ask(AskRequest.newBuilder().setContext(Settings.of(context)));
  }

  public AskResponse ask(int count, Map<String, ?> context) {
    return ask(AskRequest.newBuilder().setCount(count).setContext(Settings.of(context)));
  }

  /** Asks with any fields, such as the batch in which the parts will be made. */
  public AskResponse ask(AskRequest request) {
    return call(ChoiceServiceBlockingStub::ask, request);
  }

  /**
   * Fresh parts of the concluded recipe and of the reference's, in blind pairs: the fewest that
   * could end the test, and none once it has ended.
   */
  public AskResponse askToConfirm() {
    return ask(AskRequest.newBuilder().setConfirm(true));
  }

  /** So many pairs. Only with a count does an unproven test go on. */
  public AskResponse askToConfirm(int pairs) {
    return ask(AskRequest.newBuilder().setConfirm(true).setCount(pairs));
  }

  public AskResponse askToConfirm(Map<String, ?> context) {
    return ask(AskRequest.newBuilder().setConfirm(true).setContext(Settings.of(context)));
  }

  /** Records the parts that nothing else shown clearly beats. */
  public Choice tell(Comparison comparison, List<String> chosenIds) {
    return tell(comparison, chosenIds, "");
  }

  public Choice tell(Comparison comparison, List<String> chosenIds, String judge) {
    return tell(answer(comparison, judge).addAllChosenIds(chosenIds));
  }

  /** Records a choice from a set of the caller's own. */
  public Choice tell(List<String> shownIds, List<String> chosenIds) {
    return tell(NewChoice.newBuilder().addAllShownIds(shownIds).addAllChosenIds(chosenIds));
  }

  /**
   * Records the parts' order by overall liking: tiers of parts that are liked equally, the best
   * first. It may stop early.
   */
  public Choice tellRanked(Comparison comparison, List<List<String>> ranked) {
    return tellRanked(comparison, ranked, "");
  }

  public Choice tellRanked(Comparison comparison, List<List<String>> ranked, String judge) {
    return tell(answer(comparison, judge).addAllRanked(tiers(ranked)));
  }

  /** Records a ranking of a set of the caller's own. */
  public Choice tellRanked(List<String> shownIds, List<List<String>> ranked) {
    return tell(NewChoice.newBuilder().addAllShownIds(shownIds).addAllRanked(tiers(ranked)));
  }

  /** Records that the judge, whose name may be empty, cannot or will not answer. */
  public Choice skip(Comparison comparison, String judge) {
    return tell(answer(comparison, judge).setSkip(true));
  }

  /** Records whether one part will do, its score on the study's scale, or remarks on it. */
  public Mark mark(NewMark mark) {
    var request = TellRequest.newBuilder().addMarks(mark).build();
    return call(ChoiceServiceBlockingStub::tell, request).getMarks(0);
  }

  /** Records what became of a candidate. */
  public TellResponse report(String candidateId, CandidateStatus status) {
    return report(Report.newBuilder().setCandidateId(candidateId).setStatus(status).build());
  }

  /** Records a candidate's gauge readings, by objective. */
  public TellResponse report(String candidateId, Map<String, Double> measurements) {
    var report = Report.newBuilder().setCandidateId(candidateId).putAllMeasurements(measurements);
    return report(report.build());
  }

  /** Records any news of a candidate, such as the settings that were really run, or its batch. */
  public TellResponse report(Report report) {
    return tellAll(List.of(), List.of(report));
  }

  /** Records choices and reports, all or none. */
  public TellResponse tellAll(List<NewChoice> choices, List<Report> reports) {
    var request = TellRequest.newBuilder().setStudy(name).setRequestId(requestId);
    request.addAllChoices(choices).addAllReports(reports);
    return connection.call(ChoiceServiceBlockingStub::tell, request.build());
  }

  public Choice retract(String choiceId) {
    var request = RetractChoiceRequest.newBuilder().setStudy(name).setRequestId(requestId);
    request.setChoiceId(choiceId);
    return connection.call(ChoiceServiceBlockingStub::retractChoice, request.build()).getChoice();
  }

  public Mark retractMark(String markId) {
    var request = RetractMarkRequest.newBuilder().setMarkId(markId).build();
    return call(ChoiceServiceBlockingStub::retractMark, request).getMark();
  }

  /** Records parts that were made, and that the service did not propose. */
  public List<Candidate> add(List<? extends Map<String, ?>> recipes) {
    return add(
        recipes.stream()
            .map(recipe -> NewCandidate.newBuilder().setSettings(Settings.of(recipe)).build())
            .toArray(NewCandidate[]::new));
  }

  /** The same with any fields, such as the measurements and the batch of a part of production. */
  public List<Candidate> add(NewCandidate... parts) {
    var request = AddCandidatesRequest.newBuilder().addAllCandidates(List.of(parts)).build();
    return call(ChoiceServiceBlockingStub::addCandidates, request).getCandidatesList();
  }

  /** Every candidate, oldest first. */
  public List<Candidate> candidates() {
    return candidates(CandidateStatus.CANDIDATE_STATUS_UNSPECIFIED);
  }

  public List<Candidate> candidates(CandidateStatus status) {
    return connection.list(
        ChoiceServiceBlockingStub::listCandidates,
        ListCandidatesRequest.newBuilder().setStudy(name).setStatus(status).build(),
        ListCandidatesResponse::getCandidatesList);
  }

  public List<Comparison> comparisons() {
    return comparisons(ComparisonStatus.COMPARISON_STATUS_UNSPECIFIED);
  }

  public List<Comparison> comparisons(ComparisonStatus status) {
    return comparisons(ListComparisonsRequest.newBuilder().setStatus(status));
  }

  /** The comparisons with this status that a judge has neither answered nor skipped. */
  public List<Comparison> comparisons(ComparisonStatus status, String forJudge) {
    return comparisons(ListComparisonsRequest.newBuilder().setStatus(status).setForJudge(forJudge));
  }

  public List<Choice> choices() {
    return choices(ChoiceStatus.CHOICE_STATUS_UNSPECIFIED);
  }

  public List<Choice> choices(ChoiceStatus status) {
    return connection.list(
        ChoiceServiceBlockingStub::listChoices,
        ListChoicesRequest.newBuilder().setStudy(name).setStatus(status).build(),
        ListChoicesResponse::getChoicesList);
  }

  public List<Mark> marks() {
    return marks(ChoiceStatus.CHOICE_STATUS_UNSPECIFIED);
  }

  public List<Mark> marks(ChoiceStatus status) {
    return connection.list(
        ChoiceServiceBlockingStub::listMarks,
        ListMarksRequest.newBuilder().setStudy(name).setStatus(status).build(),
        ListMarksResponse::getMarksList);
  }

  public OpenWork openWork() {
    // Comparisons first: an Ask that lands in between then adds no part that is missing here.
    var comparisons = comparisons(ComparisonStatus.COMPARISON_STATUS_OPEN);
    return new OpenWork(candidates(CandidateStatus.CANDIDATE_STATUS_PENDING), comparisons);
  }

  /** The only recipes that may be proposed. It is empty if the study has no catalogue. */
  public List<Map<String, Object>> catalogue() {
    return connection.list(
        ChoiceServiceBlockingStub::getCatalogue,
        GetCatalogueRequest.newBuilder().setStudy(name).build(),
        page -> Settings.recipes(page.getCatalogue()));
  }

  /** The one recipe to run, with its window and the evidence for it. */
  public Conclusion conclude() {
    return conclude(ConcludeRequest.getDefaultInstance());
  }

  public Conclusion conclude(ConcludeRequest request) {
    return call(ChoiceServiceBlockingStub::conclude, request).getConclusion();
  }

  /** The best parts made so far, the surest first. */
  public List<Recommendation> recommend() {
    return recommend(Map.of());
  }

  public List<Recommendation> recommend(Map<String, ?> context) {
    var request = RecommendRequest.newBuilder().setStudy(name).setContext(Settings.of(context));
    var reply = connection.call(ChoiceServiceBlockingStub::recommend, request.build());
    return reply.getRecommendationsList();
  }

  /** What a judge would choose from one set of settings. */
  public Prediction predict(List<? extends Map<String, ?>> set) {
    var members = SettingsSet.newBuilder().addAllSettings(set.stream().map(Settings::of).toList());
    var request = PredictRequest.newBuilder().setStudy(name).addSets(members).build();
    return connection.call(ChoiceServiceBlockingStub::predict, request).getPredictions(0);
  }

  public Diagnosis diagnose() {
    var request = DiagnoseRequest.newBuilder().setStudy(name).build();
    return connection.call(ChoiceServiceBlockingStub::diagnose, request).getDiagnosis();
  }

  /** Whether the reference's recipe has drifted in production, and the settings to run now. */
  public Watch watch() {
    return watch(Map.of());
  }

  /** Context that is left out is the newest part's. */
  public Watch watch(Map<String, ?> context) {
    var request = WatchRequest.newBuilder().setContext(Settings.of(context)).build();
    return call(ChoiceServiceBlockingStub::watch, request).getWatch();
  }

  public Candidate attachPhoto(String candidateId, byte[] image) {
    var request = AttachPhotoRequest.newBuilder().setStudy(name).setRequestId(requestId);
    request.setCandidateId(candidateId).setImage(ByteString.copyFrom(image));
    return connection.call(ChoiceServiceBlockingStub::attachPhoto, request.build()).getCandidate();
  }

  public Candidate removePhoto(String candidateId) {
    var request = AttachPhotoRequest.newBuilder().setCandidateId(candidateId).setRemove(true);
    return call(ChoiceServiceBlockingStub::attachPhoto, request.build()).getCandidate();
  }

  public GetPhotoResponse photo(String candidateId) {
    var request = GetPhotoRequest.newBuilder().setStudy(name).setCandidateId(candidateId).build();
    return connection.call(ChoiceServiceBlockingStub::getPhoto, request);
  }

  /** The study's definition and counts as they are now. */
  public Study info() {
    var request = GetStudyRequest.newBuilder().setStudy(name).build();
    return connection.call(ChoiceServiceBlockingStub::getStudy, request).getStudy();
  }

  /** Gives the fields at these paths, such as "options.set_size", their values in the changes. */
  public Study update(Study changes, String... paths) {
    return update(UpdateStudyRequest.newBuilder().setStudy(changes).build(), paths);
  }

  /** The same with any fields, such as a catalogue, or the earlier settings of a new parameter. */
  public Study update(UpdateStudyRequest changes, String... paths) {
    var request = changes.toBuilder();
    if (!requestId.isEmpty()) {
      request.setRequestId(requestId);
    }
    request.getStudyBuilder().setName(name);
    request.getUpdateMaskBuilder().addAllPaths(List.of(paths));
    return connection.call(ChoiceServiceBlockingStub::updateStudy, request.build()).getStudy();
  }

  /** Removes the study with its history and photos, for good. */
  public void delete() {
    var request = DeleteStudyRequest.newBuilder().setStudy(name).setRequestId(requestId).build();
    connection.call(ChoiceServiceBlockingStub::deleteStudy, request);
  }

  /**
   * Makes a call with any fields of its request, and fills in the study's name: {@code
   * call(ChoiceServiceBlockingStub::importHistory, request)}. It is not for CreateStudy or
   * UpdateStudy, whose requests hold a whole study.
   */
  public <Q extends Message, R> R call(
      BiFunction<ChoiceServiceBlockingStub, Q, R> method, Q request) {
    if (!requestId.isEmpty() && Connection.has(request, "request_id")) {
      request = Connection.with(request, "request_id", requestId);
    }
    return connection.call(method, Connection.with(request, "study", name));
  }

  private AskResponse ask(AskRequest.Builder request) {
    return ask(request.build());
  }

  private Choice tell(NewChoice.Builder choice) {
    return tellAll(List.of(choice.build()), List.of()).getChoices(0);
  }

  private List<Comparison> comparisons(ListComparisonsRequest.Builder request) {
    return connection.list(
        ChoiceServiceBlockingStub::listComparisons,
        request.setStudy(name).build(),
        ListComparisonsResponse::getComparisonsList);
  }

  private static List<Tier> tiers(List<List<String>> ranked) {
    return ranked.stream().map(ids -> Tier.newBuilder().addAllIds(ids).build()).toList();
  }

  private static NewChoice.Builder answer(Comparison comparison, String judge) {
    return NewChoice.newBuilder().setComparisonId(comparison.getId()).setJudge(judge);
  }
}
