package choicebo;

import choicebo.v1.Categories;
import choicebo.v1.CategoryValues;
import choicebo.v1.FloatRange;
import choicebo.v1.IntRange;
import choicebo.v1.Levels;
import choicebo.v1.Parameter;
import java.util.List;

/** Short ways to write parameters. Each builder takes the other fields, as in setPerBatch. */
public final class Parameters {
  private Parameters() {}

  /** A real number from {@code low} to {@code high}, both included. */
  public static Parameter.Builder floatRange(String name, double low, double high) {
    return named(name).setFloatRange(FloatRange.newBuilder().setLow(low).setHigh(high));
  }

  /** The same, where proposals are {@code low} plus whole steps. */
  public static Parameter.Builder floatRange(String name, double low, double high, double step) {
    var parameter = floatRange(name, low, high);
    parameter.getFloatRangeBuilder().setStep(step);
    return parameter;
  }

  /** A real number for which ratios matter, not differences. */
  public static Parameter.Builder logRange(String name, double low, double high) {
    var parameter = floatRange(name, low, high);
    parameter.getFloatRangeBuilder().setLog(true);
    return parameter;
  }

  /** A whole number from {@code low} to {@code high}, both included. */
  public static Parameter.Builder intRange(String name, int low, int high) {
    return named(name).setIntRange(IntRange.newBuilder().setLow(low).setHigh(high));
  }

  /** One of some numbers at any spacing, such as the sizes of nozzles. */
  public static Parameter.Builder levels(String name, double... values) {
    var levels = Levels.newBuilder();
    for (double value : values) {
      levels.addValues(value);
    }
    return named(name).setLevels(levels);
  }

  /** One of some named values, which have no order. */
  public static Parameter.Builder category(String name, String... values) {
    return named(name).setCategories(Categories.newBuilder().addAllValues(List.of(values)));
  }

  /** A parameter that exists only for these values of a category, and is otherwise absent. */
  public static Parameter.Builder onlyIf(
      Parameter.Builder parameter, String category, String... values) {
    var allowed = CategoryValues.newBuilder().addAllValues(List.of(values));
    return parameter.putOnlyIf(category, allowed.build());
  }

  private static Parameter.Builder named(String name) {
    return Parameter.newBuilder().setName(name);
  }
}
