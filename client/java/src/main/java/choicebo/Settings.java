package choicebo;

import choicebo.v1.Candidate;
import choicebo.v1.Catalogue;
import choicebo.v1.Column;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads and writes settings, which the contract holds in a protobuf {@link Struct}. */
public final class Settings {
  // What a catalogue holds where a recipe lacks a number, or a category.
  private static final List<Object> ABSENT = List.of(Double.NaN, "");

  private Settings() {}

  /** Settings from numbers and the names of categories. */
  public static Struct of(Map<String, ?> values) {
    var settings = Struct.newBuilder();
    values.forEach((name, value) -> settings.putFields(name, value(name, value)));
    return settings.build();
  }

  /** The only recipes that may be proposed, as the contract's table. */
  public static Catalogue catalogue(List<? extends Map<String, ?>> recipes) {
    var table = Catalogue.newBuilder();
    var names = recipes.stream().flatMap(recipe -> recipe.keySet().stream()).distinct();
    names.forEach(name -> table.putColumns(name, column(recipes, name)));
    return table.build();
  }

  static List<Map<String, Object>> recipes(Catalogue table) {
    List<Map<String, Object>> recipes = new ArrayList<>();
    for (var entry : table.getColumnsMap().entrySet()) {
      Column column = entry.getValue();
      List<?> values =
          column.getNumbersCount() > 0 ? column.getNumbersList() : column.getCategoriesList();
      for (int row = 0; row < values.size(); row++) {
        if (row == recipes.size()) {
          recipes.add(new HashMap<>());
        }
        if (!ABSENT.contains(values.get(row))) {
          recipes.get(row).put(entry.getKey(), values.get(row));
        }
      }
    }
    return recipes;
  }

  public static double number(Candidate candidate, String name) {
    return number(candidate.getSettings(), name);
  }

  public static double number(Struct settings, String name) {
    return find(settings, name, Value.KindCase.NUMBER_VALUE).getNumberValue();
  }

  public static String text(Candidate candidate, String name) {
    return text(candidate.getSettings(), name);
  }

  public static String text(Struct settings, String name) {
    return find(settings, name, Value.KindCase.STRING_VALUE).getStringValue();
  }

  private static Column column(List<? extends Map<String, ?>> recipes, String name) {
    var column = Column.newBuilder();
    boolean isCategory = recipes.stream().anyMatch(recipe -> recipe.get(name) instanceof String);
    for (Map<String, ?> recipe : recipes) {
      Object value = recipe.get(name) == null ? ABSENT.get(isCategory ? 1 : 0) : recipe.get(name);
      if (value instanceof String text) {
        column.addCategories(text);
      } else if (value instanceof Number number && !isCategory) {
        column.addNumbers(number.doubleValue());
      } else {
        String field = "catalogue.columns." + name;
        throw ChoiceboException.invalid(field, "expected only numbers, or only categories");
      }
    }
    return column.build();
  }

  private static Value value(String name, Object value) {
    if (value instanceof Number number) {
      return Value.newBuilder().setNumberValue(number.doubleValue()).build();
    }
    if (value instanceof String text) {
      return Value.newBuilder().setStringValue(text).build();
    }
    throw ChoiceboException.invalid(name, "expected a number or a category's name");
  }

  private static Value find(Struct settings, String name, Value.KindCase kind) {
    Value value = settings.getFieldsOrDefault(name, Value.getDefaultInstance());
    if (value.getKindCase() != kind) {
      throw ChoiceboException.invalid(name, "the settings hold no such value of this kind");
    }
    return value;
  }
}
