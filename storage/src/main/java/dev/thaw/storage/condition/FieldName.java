package dev.thaw.storage.condition;

import java.util.List;

/**
 * A column that a condition names, with the fields or map keys below it.
 *
 * @param position where it stands in the condition's text
 */
public record FieldName(List<String> steps, int position) {
  public static FieldName of(String column) {
    return new FieldName(List.of(column), 0);
  }

  public ConditionException error(String problem) {
    return new ConditionException(position, problem);
  }

  @Override
  public String toString() {
    return String.join(".", steps);
  }
}
