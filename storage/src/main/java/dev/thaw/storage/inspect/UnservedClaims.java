package dev.thaw.storage.inspect;

import dev.thaw.storage.replay.ClaimCheck;
import dev.thaw.storage.safety.claims.HistoryClaim;
import dev.thaw.storage.safety.claims.TopicClaims;
import java.util.List;
import java.util.function.Predicate;
import org.apache.iceberg.catalog.TableIdentifier;

/** Finds the topics whose history this deployment has claimed, and no longer serves. */
public final class UnservedClaims {
  private UnservedClaims() {}

  public static List<TopicStatus> find(ClaimCheck check, Predicate<String> isServed) {
    return check.claims().ownTopics().stream()
        .filter(isServed.negate())
        .flatMap(
            topic ->
                check.fault(topic, List.of()).stream()
                    .map(
                        fault ->
                            TopicStatus.ofFault(topic, lastTable(check.claims().of(topic)), fault)))
        .toList();
  }

  private static TableIdentifier lastTable(TopicClaims claims) {
    return TableIdentifier.parse(
        claims.active().stream()
            .map(HistoryClaim::tableName)
            .reduce("unknown", (older, newer) -> newer));
  }
}
