package dev.thaw.storage.sql.settings;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The names that SQL may see.
 *
 * @param named the definitions that the config spells out, by their names in SQL
 * @param byPattern defines a topic that only a pattern matches. It is absent if the config has no
 *     pattern, and Kafka then need not be asked for its topics.
 * @param hasLatest whether some entry of the config has latest rows
 */
public record SqlListing(
    Map<String, ViewDefinition> named,
    Optional<Function<String, Optional<ViewDefinition>>> byPattern,
    boolean hasLatest) {
  public boolean has(ViewKind view) {
    return view != ViewKind.LATEST || hasLatest;
  }

  /** Finds several definitions where topic names differ only in case or punctuation. */
  public List<ViewDefinition> find(ViewKind view, String name, Supplier<Set<String>> topics) {
    ViewDefinition definition = named.get(name);
    return definition != null
        ? List.of(withTopic(view, definition, topics))
        : matching(topics).filter(found -> found.name().equals(name)).toList();
  }

  public List<ViewDefinition> all(ViewKind view, Supplier<Set<String>> topics) {
    return Stream.concat(
            named.values().stream().map(definition -> withTopic(view, definition, topics)),
            matching(topics).filter(found -> !named.containsKey(found.name())))
        .toList();
  }

  /** A configured table that is also the archive of a matched topic must not hide the topic. */
  private ViewDefinition withTopic(
      ViewKind view, ViewDefinition definition, Supplier<Set<String>> topics) {
    if (definition.topic().isPresent() || view == ViewKind.COLDSET) {
      return definition;
    }
    List<ViewDefinition> same =
        matching(topics)
            .filter(found -> found.name().equals(definition.name()))
            .filter(found -> found.table().equals(definition.table()))
            .filter(found -> found.topic().filter(ViewDefinition.Topic::archived).isPresent())
            .toList();
    return same.size() == 1 ? same.get(0) : definition;
  }

  private Stream<ViewDefinition> matching(Supplier<Set<String>> topics) {
    return byPattern.stream()
        .flatMap(rule -> topics.get().stream().flatMap(topic -> rule.apply(topic).stream()));
  }
}
