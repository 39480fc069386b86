import static java.lang.System.getenv;

import choicebo.*;
import choicebo.v1.*;
import choicebo.v1.ChoiceServiceGrpc.ChoiceServiceBlockingStub;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import java.util.stream.*;

public class Scenario {
  public static void main(String[] args) throws IOException {
    String name = getenv("STUDY");
    String token = getenv("TOKEN");
    Client client = connect("ADDRESS", token).build();
    StudyClient study =
        client.createStudy(
            Study.newBuilder()
                .setName(name)
                .addParameters(Parameters.floatRange("temp", 200, 260, 1))
                .addParameters(Parameters.logRange("speed", 5, 500))
                .addParameters(Parameters.intRange("cooling", 4, 30))
                .addParameters(Parameters.category("résine", "abs", "pla"))
                .addConstraints(
                    LinearConstraint.newBuilder()
                        .putAllCoefficients(Map.of("temp", 1.0, "cooling", 2.0))
                        .setAtMost(290))
                .setOptions(
                    StudyOptions.newBuilder().setUtilities(1).setSeed(7).setInitialCandidates(4))
                .build());

    Map<String, Double> speeds = new HashMap<>();
    for (int round = 0; round < 4; round++) {
      AskResponse asked = study.ask();
      for (Candidate part : asked.getCandidatesList()) {
        speeds.put(part.getId(), Settings.number(part, "speed"));
        say(
            "candidate",
            part.getLabel(),
            Settings.number(part, "temp"),
            Settings.number(part, "speed"),
            Settings.number(part, "cooling"),
            Settings.text(part, "résine"));
      }
      for (Comparison comparison : asked.getComparisonsList()) {
        say("comparison", String.join(" ", comparison.getLabelsList()));
        Comparator<String> bySpeed = Comparator.comparing(speeds::get);
        String fastest = Collections.max(comparison.getCandidateIdsList(), bySpeed);
        study.tell(comparison, List.of(fastest), "day shift");
      }
    }
    for (Recommendation best : study.recommend()) {
      say("recommended", best.getCandidate().getLabel(), best.getProbability());
    }
    Prediction prediction = study.predict(List.of(recipe(210, "abs"), recipe(250, "abs")));
    say("predicted", prediction.getProbabilities(0), prediction.getProbabilities(1));
    Diagnosis diagnosis = study.diagnose();
    say("diagnosed", diagnosis.getUtilities(), diagnosis.getJudges(0).getName());

    List<String> ids = study.candidates().stream().map(Candidate::getId).toList();
    refused("not-shown", () -> study.tell(ids.subList(0, 2), ids.subList(2, 3)));
    refused("unknown-category", () -> study.add(List.of(recipe(210, "wood"))));

    AskResponse first = study.withRequestId("once").ask(1);
    AskResponse again = study.withRequestId("once").ask(1);
    say("repeated", first.getCandidates(0).getLabel(), again.getCandidates(0).getLabel());
    refused("reused", () -> study.withRequestId("once").ask(2));

    OpenWork work = study.openWork();
    Candidate pending = work.candidates().get(0);
    say("open", pending.getLabel(), work.comparisons().size() - first.getComparisonsCount());
    study.retract(study.skip(work.comparisons().get(0), "").getId());
    say("retracted", study.choices(ChoiceStatus.CHOICE_STATUS_RETRACTED).size());
    study.report(pending.getId(), CandidateStatus.CANDIDATE_STATUS_FAILED);
    say("failed", study.candidates(CandidateStatus.CANDIDATE_STATUS_FAILED).get(0).getLabel());
    study.attachPhoto(ids.get(0), Files.readAllBytes(file("PHOTO")));
    GetPhotoResponse photo = study.photo(ids.get(0));
    say("photo", photo.getMediaType(), photo.getImage().size());

    say("lose-next-reply");
    System.in.read();
    String label = study.add(List.of(recipe(220, "abs"))).get(0).getLabel();
    say("lost-reply", label, study.info().getCounts().getCandidates());

    study.add(Collections.nCopies(1100, recipe(230, "abs")));
    List<Candidate> all = study.candidates();
    say("paged", all.size(), all.get(0).getLabel(), all.get(all.size() - 1).getLabel());

    var changes = Study.newBuilder().setPaused(true);
    changes.getOptionsBuilder().setSetSize(2);
    Study updated = study.update(changes.build(), "paused", "options.set_size");
    say("updated", updated.getOptions().getSetSize());
    refused("paused", study::ask);

    try (Client stranger = connect("ADDRESS", "wrong").build();
        Client viewer = connect("ADDRESS", getenv("VIEWER")).build();
        Client silent = connect("SILENT", token).timeout(Duration.ofMillis(300)).build();
        Client nobody = connect("NOBODY", token).retryFor(Duration.ofMillis(300)).build()) {
      refused("bad-token", stranger::studies);
      refused("viewer", viewer.study(name)::delete);
      refused("silent", silent::studies);
      refused("nobody", nobody::studies);
    }

    say("listed", client.studies().stream().filter(other -> other.getName().equals(name)).count());
    study.delete();
    refused("deleted", study::info);

    oneRecipe(client, name);
    withinLimits(client, name);
    inAPlant(client, name);
    onALiveLine(client, name);
    client.close();
  }

  private static void oneRecipe(Client client, String name) {
    StudyClient study =
        client.createStudy(
            Study.newBuilder()
                .setName(name)
                .addParameters(Parameters.intRange("sugar", 10, 40))
                .addParameters(Parameters.floatRange("bake", 8, 20))
                .addObjectives(Objective.newBuilder().setName("cost").setGoal(Goal.GOAL_MINIMIZE))
                .setScale(Scale.newBuilder().setLow(0).setHigh(10))
                .setOptions(StudyOptions.newBuilder().setAim("one").setBudget(5).setSeed(7))
                .build(),
            Map.of("sugar", 10, "bake", 12.5));
    refused("too-early", study::conclude);
    rankBySugar(study, study.ask(4));

    List<String> ids = study.candidates().stream().map(Candidate::getId).toList();
    String today = ids.get(0), b = ids.get(1), c = ids.get(2);
    Choice tied = study.tellRanked(List.of(today, b, c), List.of(List.of(b, c), List.of(today)));
    say("tied", tied.getRanked(0).getIdsCount(), tied.getRanked(1).getIdsCount());
    refused("not-ranked", () -> study.tellRanked(List.of(today, b), List.of(List.of(c))));

    study.mark(scored(today, 0).setAcceptable(false).setJudge("panel").build());
    Mark slip = study.retractMark(study.mark(scored(b, 1).build()).getId());
    Mark kept = study.marks(ChoiceStatus.CHOICE_STATUS_ACTIVE).get(0);
    say(
        "marked",
        study.marks().size(),
        shortName(slip.getStatus()),
        kept.hasAcceptable() && !kept.getAcceptable() ? 1 : 0,
        kept.hasScore() && kept.getScore() == 0 ? 1 : 0,
        kept.getJudge());
    refused("off-scale", () -> study.mark(scored(b, 11).build()));

    forOneJudge(study);
    conclude(study);
    rankBySugar(study, study.askToConfirm(8));
    conclude(study);
    say("ended", study.askToConfirm().getCandidatesCount());

    Study changes = Study.newBuilder().setReferenceId(b).setFavour("cost").build();
    Study info = study.update(changes, "reference_id", "favour");
    say(
        "terms",
        info.getOptions().getAim(),
        info.getOptions().getBudget(),
        info.getFavour(),
        info.getScale().getLow(),
        info.getScale().getHigh(),
        info.getReferenceId().equals(b) ? 1 : 0);
  }

  private static void forOneJudge(StudyClient study) {
    Conclusion own = study.conclude(ConcludeRequest.newBuilder().setJudge("panel").build());
    Conclusion fairest = study.conclude(ConcludeRequest.newBuilder().setLeastPleased(true).build());
    var request = RecommendRequest.newBuilder().setJudge("panel");
    RecommendResponse best = study.call(ChoiceServiceBlockingStub::recommend, request.build());
    say(
        "tastes",
        Settings.number(own.getSettings(), "sugar"),
        Settings.number(fairest.getSettings(), "sugar"),
        best.getRecommendationsCount());
    say("cautions", best.getWarningsCount(), best.getNoticesCount());
    RecommendRequest stranger = request.setJudge("nobody").build();
    refused("no-such-judge", () -> study.call(ChoiceServiceBlockingStub::recommend, stranger));
  }

  private static void withinLimits(Client client, String name) throws IOException {
    Study.Builder definition =
        Study.newBuilder()
            .setName(name + "-tins")
            .addParameters(Parameters.intRange("sugar", 10, 40).setMaxMove(5))
            .addParameters(Parameters.floatRange("bake", 8, 20))
            .addParameters(Parameters.levels("tin", 18, 20, 26))
            .addFormulas(Formula.newBuilder().setExpression("sugar * bake / tin").setAtMost(15))
            .addLearnFrom(name);
    var cost = definition.addObjectivesBuilder().setName("cost");
    cost.setGoal(Goal.GOAL_MINIMIZE).setFormula("sugar / 4");
    definition.addObjectivesBuilder().setName("moisture").setAtMost(5);
    definition.getOptionsBuilder().setSameBatch(true).setQuestionsPerAsk(1).setSeed(7);
    StudyClient study =
        client.createStudy(definition.build(), Map.of("sugar", 10, "bake", 12.5, "tin", 20));
    var salted = Study.newBuilder();
    salted.addFormulasBuilder().setExpression("salt").setAtLeast(1);
    refused("bad-formula", () -> study.update(salted.build(), "formulas"));
    AskResponse asked = study.ask(3);
    asked.getCandidatesList().forEach(part -> say("move", numbers(part)));
    say("capped", asked.getComparisonsCount());

    String id = asked.getCandidates(0).getId();
    var run = Report.newBuilder().setCandidateId(id).putMeasurements("moisture", 3);
    study.report(run.setSettings(Settings.of(Map.of("bake", 13.25))).build());
    study.report(Report.newBuilder().setCandidateId(id).addRemovedMeasurements("moisture").build());
    study.attachPhoto(id, Files.readAllBytes(file("PHOTO")));
    Candidate part = study.removePhoto(id);
    say(
        "overridden",
        Settings.number(part, "bake"),
        Settings.number(part.getProposedSettings(), "bake"),
        part.containsMeasurements("moisture") ? 1 : 0,
        part.getPhotoId().length());

    var set = Stream.of(12, 40).map(sugar -> Map.of("sugar", sugar, "bake", 20, "tin", 20));
    for (Forecast forecast : study.predict(set.toList()).getForecastsList()) {
      say("forecast", forecast.getAllowed() ? 1 : 0, forecast.getReadingsOrThrow("cost").getMean());
      for (Notice notice : forecast.getNoticesList()) {
        int breaches = notice.getArguments().containsFields("breaches") ? 1 : 0;
        say("notice", notice.getCode(), notice.getSubject(), breaches);
      }
    }

    definition.addParameters(Parameters.category("flour", "wheat", "wholegrain"));
    definition.getParametersBuilder(0).clearMaxMove();
    definition.getParametersBuilder(2).getLevelsBuilder().addWithdrawn(26);
    definition.getParametersBuilder(3).getCategoriesBuilder().addWithdrawn("wheat");
    var recipes = IntStream.range(0, 100_000).mapToObj(Scenario::biscuit).toList();
    UpdateStudyRequest wider =
        UpdateStudyRequest.newBuilder()
            .setStudy(definition)
            .setEarlierSettings(Settings.of(Map.of("flour", "wheat")))
            .setCatalogue(Settings.catalogue(recipes))
            .build();
    Study info = study.update(wider, "parameters", "catalogue");
    var listed = study.catalogue();
    say(
        "widened",
        Settings.text(study.candidates().get(0), "flour"),
        info.getParameters(2).getLevels().getWithdrawn(0),
        info.getParameters(3).getCategories().getWithdrawn(0));
    var last = listed.get(listed.size() - 1);
    int count = info.getCounts().getCatalogue();
    say("catalogue", count, listed.size(), last.get("bake"), last.get("flour"));
    Candidate picked = study.ask(1).getCandidates(0);
    say("picked", numbers(picked), Settings.text(picked, "flour"));
    study.update(Study.getDefaultInstance(), "catalogue");
    int sameBatch = info.getOptions().getSameBatch() ? 1 : 0;
    say("uncatalogued", study.catalogue().size(), info.getLearnFromCount(), sameBatch);
  }

  private static void inAPlant(Client client, String name) {
    var definition = Study.newBuilder().setName(name + "-lids");
    definition.addParameters(Parameters.floatRange("oven", 160, 220));
    var bore = definition.addObjectivesBuilder().setName("bore");
    bore.setTarget(12).setAtLeast(11.9).setAtMost(12.1);
    var colour = definition.addTraitsBuilder().setName("colour");
    colour.setTooLittle("pale").setTooMuch("dark").addRisesWith("oven");
    definition.getOptionsBuilder().setAim("one").setMaxScrap(0.05).setMargin(0.3).setSeed(7);
    StudyClient study = client.createStudy(definition.build(), Map.of("oven", 200));
    definition.addTraitsBuilder().setName("flash");
    Study info = study.update(definition.build(), "traits");
    say(
        "plant",
        info.getOptions().getMaxScrap(),
        info.getOptions().getMargin(),
        info.getObjectives(0).getTarget(),
        info.getTraits(0).getTooMuch(),
        info.getTraits(1).getName());

    var asked = study.ask(AskRequest.newBuilder().setCount(4).setBatch("tuesday early").build());
    String last = asked.getCandidates(3).getId();
    study.report(Report.newBuilder().setCandidateId(last).setBatch("tuesday late").build());
    for (Candidate part : study.candidates()) {
      double heat = Settings.number(part, "oven") - 190;
      study.report(part.getId(), Map.of("bore", 12 + heat / 400));
      var mark = NewMark.newBuilder().setCandidateId(part.getId());
      mark.putRemarks("colour", heat > 0 ? 1 : -1).putRemarks("flash", 0);
      Map<String, Integer> remarks = study.mark(mark.build()).getRemarksMap();
      say("remarked", heat, remarks.get("colour"), remarks.get("flash"), part.getBatch());
    }
    var unknown = NewMark.newBuilder().setCandidateId(asked.getCandidates(0).getId());
    refused("bad-remark", () -> study.mark(unknown.putRemarks("c+d", 1).build()));

    Comparison comparison = asked.getComparisons(0);
    String judge = "Zoë & Al=1+1%";
    Choice choice = study.tell(comparison, List.of(comparison.getCandidateIds(0)), judge);
    try {
      study.tell(comparison, List.of(comparison.getCandidateIds(1)), judge);
    } catch (ChoiceboException error) {
      Map<String, String> said = error.arguments();
      int same = choice.getId().equals(said.get("choice")) ? 1 : 0;
      say("arguments", said.get("code"), same, said.get("judge"));
    }

    Conclusion end = study.conclude();
    double cpk = end.getCpkOrThrow("bore").getMean();
    say("scrap", end.getScrap().getMean(), end.getReferenceScrap().getMean(), cpk);
    for (TraitChange trait : end.getTraitsList()) {
      double todays = trait.getReferenceLevel().getMean();
      say("trait", trait.getName(), trait.getLevel().getMean(), todays);
    }
    Diagnosis diagnosis = study.diagnose();
    for (TraitReport trait : diagnosis.getTraitsList()) {
      say("slope", trait.getName(), trait.getRemarks(), trait.getSlopesOrThrow("oven").getMean());
    }
    TrialCost cost = diagnosis.getTrialCost();
    say("cost", cost.getTrials(), cost.getWorse().getMean());
    inProduction(study);
  }

  private static void inProduction(StudyClient study) {
    Watch seen = null;
    for (int first : List.of(0, 20)) {
      var part = NewCandidate.newBuilder().setSettings(study.watch().getSettings());
      study.add(
          IntStream.range(first, first + 20)
              .mapToObj(row -> part.putMeasurements("bore", bore(row)).build())
              .toArray(NewCandidate[]::new));
      seen = study.watch();
      say(
          "watched",
          seen.getDrifted() ? 1 : 0,
          seen.hasSince() ? seen.getSince().getLabel() : "0",
          Settings.number(seen.getSettings(), "oven"),
          String.join(" ", seen.getNamesList()));
    }
    ControlChart chart = seen.getCharts(0);
    double newest = chart.getPoints(chart.getPointsCount() - 1).getValue();
    say("charted", chart.getName(), newest, seen.getAdvice().getCode());
    Conclusion end = study.conclude();
    say("drift", end.getDrift().getSince().getLabel(), shortName(end.getAdvice().getStep()));
  }

  private static double bore(int row) {
    return (12015 + row * 7 % 5 * 5 + (row >= 32 ? 100 : 0)) / 1000.0;
  }

  private static void onALiveLine(Client client, String name) {
    Map<String, ?> today = Map.of("oven", 200, "cure", "air", "wax", 1, "talc", 0);
    StudyClient study =
        client.createStudy(
            Study.newBuilder()
                .setName(name + "-line")
                .addParameters(Parameters.floatRange("oven", 160, 220).setPerBatch(true))
                .addParameters(Parameters.category("cure", "air", "uv"))
                .addParameters(Parameters.onlyIf(Parameters.floatRange("dose", 1, 9), "cure", "uv"))
                .addParameters(Parameters.floatRange("wax", 0, 2))
                .addParameters(Parameters.floatRange("talc", 0, 2))
                .addAtMost(AtMost.newBuilder().setCount(1).addAllParameters(List.of("wax", "talc")))
                .setOptions(StudyOptions.newBuilder().setLive(true).setSeed(7))
                .build(),
            today);
    Study info = study.info();
    say(
        "rules",
        info.getOptions().getLive() ? 1 : 0,
        info.getParameters(0).getPerBatch() ? 1 : 0,
        String.join(" ", info.getParameters(2).getOnlyIfOrThrow("cure").getValuesList()),
        info.getAtMost(0).getCount());
    AskResponse asked = study.ask(3);
    for (Candidate part : asked.getCandidatesList()) {
      say(
          "trial",
          Settings.number(part, "oven"),
          Settings.text(part, "cure"),
          Settings.number(part, "wax"),
          Settings.number(part, "talc"),
          part.getSettings().containsFields("dose") ? 1 : 0);
    }
    say("held", asked.getHeld());

    Map<String, ?> cured = Map.of("oven", 200, "cure", "uv", "dose", 3, "wax", 1, "talc", 0);
    Catalogue table = Settings.catalogue(List.of(today, cured));
    study.update(UpdateStudyRequest.newBuilder().setCatalogue(table).build(), "catalogue");
    var listed = study.catalogue();
    say("gaps", listed.get(0).size(), listed.get(1).size());
  }

  private static Map<String, Object> biscuit(int row) {
    double bake = 8 + row / 16384.0;
    return Map.of("sugar", 10 + row % 5, "bake", bake, "tin", 20, "flour", "wholegrain");
  }

  private static String numbers(Candidate part) {
    return Stream.of("sugar", "bake", "tin")
        .map(name -> String.valueOf(Settings.number(part, name)))
        .collect(Collectors.joining(" "));
  }

  private static void rankBySugar(StudyClient study, AskResponse asked) {
    Map<String, Double> sugar = new HashMap<>();
    study.candidates().forEach(part -> sugar.put(part.getId(), Settings.number(part, "sugar")));
    for (Candidate part : asked.getCandidatesList()) {
      double bake = Settings.number(part, "bake");
      String test = part.hasPairing() ? part.getPairing().getTest() : "none";
      say("part", part.getLabel(), sugar.get(part.getId()), bake, shortName(part.getRole()), test);
    }
    for (Comparison comparison : asked.getComparisonsList()) {
      String labels = String.join(" ", comparison.getLabelsList());
      say("question", shortName(comparison.getQuestion()), labels);
      Comparator<String> bySugar = Comparator.comparing(sugar::get);
      var order = comparison.getCandidateIdsList().stream().sorted(bySugar.reversed());
      study.tellRanked(comparison, order.map(List::of).toList(), "panel");
    }
  }

  private static void conclude(StudyClient study) {
    Conclusion end = study.conclude();
    say(
        "concluded",
        shortName(end.getStatus()),
        end.getIsReference() ? 1 : 0,
        Settings.number(end.getSettings(), "sugar"),
        end.containsWindow("sugar") ? end.getWindowOrThrow("sugar").getLow() : 0,
        end.containsWindow("sugar") ? end.getWindowOrThrow("sugar").getHigh() : 0,
        end.getBeatsReference().getMean(),
        end.getByJudgeOrDefault("panel", Interval.getDefaultInstance()).getMean());
    say("advised", shortName(end.getAdvice().getStep()), end.getAdvice().getNotice().getCode());
    if (end.hasConfirmation()) {
      Confirmation tally = end.getConfirmation();
      String status = shortName(tally.getStatus());
      say("tally", status, tally.getWins(), tally.getLosses(), tally.getShare(), tally.getMargin());
    }
  }

  private static NewMark.Builder scored(String candidateId, double score) {
    return NewMark.newBuilder().setCandidateId(candidateId).setScore(score);
  }

  private static String shortName(Enum<?> constant) {
    String name = constant.name().replaceFirst(".*(QUESTION|ROLE|STATUS|STEP)_", "");
    return name.toLowerCase(Locale.ROOT);
  }

  private static Client.Builder connect(String address, String token) throws IOException {
    var builder = Client.builder(getenv(address)).token(token);
    return builder.tls(file("CA")).identity(file("CERT"), file("KEY"));
  }

  private static Path file(String variable) {
    return Path.of(getenv(variable));
  }

  private static Map<String, ?> recipe(int temp, String resin) {
    return Map.of("temp", temp, "speed", 50.5, "cooling", 10, "résine", resin);
  }

  private static void say(Object... words) {
    System.out.println(Arrays.stream(words).map(String::valueOf).collect(Collectors.joining(" ")));
  }

  private static void refused(String step, Runnable call) {
    try {
      call.run();
      say(step, "accepted");
    } catch (ChoiceboException error) {
      String reason = error.reason().name().replaceFirst("ERROR_REASON_(UNSPECIFIED)?", "");
      say(step, error.code().value(), reason, error.field());
    }
  }
}
