package dev.thaw.storage.archive.settings;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What to leave in Kafka. An offset goes only when neither rule keeps it.
 *
 * @param keepRecords offsets at the end of each partition
 * @param keepTime how long after it was archived
 * @param groupsUsingThaw groups that can do without Kafka's copy. A star stands for any text.
 */
public record TrimRule(
    long keepRecords, Duration keepTime, List<String> groupsUsingThaw, boolean dryRun) {
  public boolean usesThaw(String group) {
    return groupsUsingThaw.stream()
        .anyMatch(
            name ->
                group.matches(
                    Arrays.stream(name.split("\\*", -1))
                        .map(Pattern::quote)
                        .collect(joining(".*"))));
  }
}
