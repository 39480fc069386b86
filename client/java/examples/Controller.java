import choicebo.*;
import choicebo.v1.*;
import java.util.List;
import java.util.Scanner;
import java.util.stream.IntStream;

/** A controller that keeps no state: stop it at any moment, and it resumes the open work. */
public class Controller {
  private static final Scanner ANSWERS = new Scanner(System.in);

  /** Takes HOST:PORT and the study's name. */
  public static void main(String[] args) {
    try (Client client = Client.builder(args[0]).token(System.getenv("CHOICEBO_TOKEN")).build()) {
      StudyClient study = openStudy(client, args[1]);
      while (true) {
        OpenWork work = study.openWork();
        for (Candidate candidate : work.candidates()) {
          System.out.printf(
              "Make part %s: %.0f C, %.0f s, %s%n",
              candidate.getLabel(),
              Settings.number(candidate, "melt_temp"),
              Settings.number(candidate, "cooling_s"),
              Settings.text(candidate, "resin"));
          study.report(candidate.getId(), CandidateStatus.CANDIDATE_STATUS_MADE);
        }
        if (work.comparisons().isEmpty()) {
          AskResponse asked = study.ask();
          if (asked.getCandidatesCount() + asked.getComparisonsCount() == 0) {
            break;
          }
        } else if (!judge(study, work.comparisons().get(0))) {
          break;
        }
      }
      for (Recommendation best : study.recommend()) {
        String label = best.getCandidate().getLabel();
        System.out.printf("Recommended: part %s (%.2f)%n", label, best.getProbability());
      }
    }
  }

  private static StudyClient openStudy(Client client, String name) {
    Study study =
        Study.newBuilder()
            .setName(name)
            .addParameters(Parameters.floatRange("melt_temp", 200, 260, 1))
            .addParameters(Parameters.intRange("cooling_s", 4, 30))
            .addParameters(Parameters.category("resin", "abs", "pla"))
            .build();
    try {
      return client.createStudy(study);
    } catch (ChoiceboException error) {
      if (error.reason() != ErrorReason.ERROR_REASON_STUDY_EXISTS) {
        throw error;
      }
      return client.study(name);
    }
  }

  /** Returns false when the input ends. */
  private static boolean judge(StudyClient study, Comparison comparison) {
    System.out.println("Best of " + String.join(" ", comparison.getLabelsList()) + "?");
    if (!ANSWERS.hasNextLine()) {
      return false;
    }
    List<String> typed = List.of(ANSWERS.nextLine().strip().split("\\s+"));
    List<String> chosen =
        IntStream.range(0, comparison.getLabelsCount())
            .filter(i -> typed.contains(comparison.getLabels(i)))
            .mapToObj(comparison::getCandidateIds)
            .toList();
    // After a slip of the finger the comparison stays open, so it comes up again.
    if (chosen.size() == typed.size()) {
      study.tell(comparison, chosen);
    }
    return true;
  }
}
