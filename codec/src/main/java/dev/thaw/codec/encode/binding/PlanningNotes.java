package dev.thaw.codec.encode.binding;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Collects what planning finds that is no error, but that a user should know. */
public final class PlanningNotes {
  private final String schema;
  private final List<String> sentences = new ArrayList<>();

  /** {@code schema} is how the notes name the schema. */
  public PlanningNotes(String schema) {
    this.schema = schema;
  }

  public void add(String sentence) {
    sentences.add(sentence);
  }

  /** Runs a plan, and drops its notes if it throws, since another may be tried in its place. */
  public <T> T attempt(Supplier<T> plan) {
    int before = sentences.size();
    try {
      return plan.get();
    } catch (MismatchException e) {
      sentences.subList(before, sentences.size()).clear();
      throw e;
    }
  }

  public List<String> list() {
    return sentences.stream().distinct().toList();
  }

  String schema() {
    return schema;
  }
}
