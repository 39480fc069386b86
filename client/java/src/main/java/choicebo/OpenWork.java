package choicebo;

import choicebo.v1.Candidate;
import choicebo.v1.Comparison;
import java.util.List;

/** What earlier Asks left to do: pending candidates and open comparisons. */
public record OpenWork(List<Candidate> candidates, List<Comparison> comparisons) {}
