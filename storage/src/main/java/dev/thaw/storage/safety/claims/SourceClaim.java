package dev.thaw.storage.safety.claims;

import dev.thaw.storage.failure.WrongFilterException;
import org.apache.kafka.common.Uuid;

/**
 * Says whose offsets a filtered topic or a table topic has. Its groups commit them on its stand-in,
 * so the claim holds for as long as that stand-in exists. An id is the zero id if the broker had
 * none.
 */
public record SourceClaim(String topic, Uuid standInId, String source, Uuid sourceId) {
  /** No topic has a name with spaces. */
  private static final String OWN_TABLE = "its own table";

  /** The topic's ledger says which table that is. */
  public static SourceClaim ofTableTopic(String topic, Uuid standInId) {
    return new SourceClaim(topic, standInId, OWN_TABLE, Uuid.ZERO_UUID);
  }

  public boolean isOfTableTopic() {
    return source.equals(OWN_TABLE);
  }

  /** Throws if groups would skip or repeat records under {@code wanted}. */
  public void requireSameOffsetsAs(SourceClaim wanted) {
    boolean isSameStandIn = standInId.equals(wanted.standInId) || standInId.equals(Uuid.ZERO_UUID);
    boolean isSameName = source.equals(wanted.source);
    if (isSameStandIn
        && !(isSameName && (sourceId.equals(wanted.sourceId) || sourceId.equals(Uuid.ZERO_UUID)))) {
      throw new WrongFilterException(
          "it has the offsets of %s, and its groups would skip records of %s. Give the entry another name%s"
              .formatted(
                  isSameName ? "an earlier topic " + source : source,
                  isSameName ? "the new one" : wanted.source,
                  standInId.equals(Uuid.ZERO_UUID)
                      ? ""
                      : ", or delete the empty topic %s in Kafka, which drops their offsets"
                          .formatted(topic)));
    }
  }
}
