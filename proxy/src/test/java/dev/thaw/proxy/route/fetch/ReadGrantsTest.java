package dev.thaw.proxy.route.fetch;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.proxy.route.history.BrokerOffset;
import dev.thaw.proxy.route.history.PartitionFetch;
import dev.thaw.proxy.route.served.WirePartition;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReadGrantsTest {
  private static final long MS = 1_000_000;
  private static final WirePartition FIRST = new WirePartition("t", Uuid.ZERO_UUID, 0);

  private long now = 1000 * MS;
  private Uuid topicId = Uuid.randomUuid();
  private final ReadGrants grants = new ReadGrants(() -> now, name -> Optional.of(topicId));

  @Test
  void aGrantLastsAHundredMillisecondsFromTheRequestAndNotFromTheReply() {
    long asked = now;
    now += 60 * MS;
    grants.noteReply(asked, fetches(1), reply(Errors.OFFSET_OUT_OF_RANGE));

    now = asked + 100 * MS - 1;
    assertThat(grants.covering(fetch(1))).isPresent();
    now++;
    assertThat(grants.covering(fetch(1))).isEmpty();
  }

  @Test
  void aGrantCoversNoOtherPartitionAndNoOtherEpoch() {
    grant();

    assertThat(grants.covering(fetch(2))).isEmpty();
    FetchRequestData later = fetch(1);
    later.topics().get(0).partitions().get(0).setCurrentLeaderEpoch(8);
    assertThat(grants.covering(later)).isEmpty();
  }

  @Test
  void aRenewalExtendsAGrantButBringsNoneBack() {
    grant();
    now += 90 * MS;
    grants.noteRenewal(now, reply(Errors.OFFSET_OUT_OF_RANGE));
    now += 90 * MS;
    assertThat(grants.covering(fetch(1))).isPresent();

    grants.end(FIRST);
    grants.noteRenewal(now, reply(Errors.OFFSET_OUT_OF_RANGE));
    assertThat(grants.covering(fetch(1))).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"TOPIC_AUTHORIZATION_FAILED", "NOT_LEADER_OR_FOLLOWER", "UNKNOWN_TOPIC_ID"})
  void aRefusalOfAnyPartitionEndsAllAtOnce(Errors refusal) {
    grant();

    grants.noteRenewal(now, reply(Errors.OFFSET_OUT_OF_RANGE, refusal));

    assertThat(grants.covering(fetch(1))).isEmpty();
  }

  @Test
  void whatWasAskedBeforeANewLoginGrantsNothing() {
    long asked = now++;
    grants.endAll();

    grants.noteReply(asked, fetches(1), reply(Errors.OFFSET_OUT_OF_RANGE));

    assertThat(grants.covering(fetch(1))).isEmpty();
  }

  @Test
  void aNewTopicOfTheSameNameEndsAGrant() {
    grant();

    topicId = Uuid.randomUuid();

    assertThat(grants.covering(fetch(1))).isEmpty();
  }

  private void grant() {
    grants.noteReply(now, fetches(1), reply(Errors.OFFSET_OUT_OF_RANGE));
    assertThat(grants.covering(fetch(1))).isPresent();
  }

  private static FetchRequestData fetch(int partitions) {
    return new FetchRequestData()
        .setTopics(
            List.of(
                new FetchRequestData.FetchTopic()
                    .setTopic("t")
                    .setPartitions(
                        IntStream.range(0, partitions)
                            .mapToObj(
                                index -> new FetchRequestData.FetchPartition().setPartition(index))
                            .toList())));
  }

  private static Map<WirePartition, PartitionFetch> fetches(int partitions) {
    return IntStream.range(0, partitions)
        .mapToObj(FIRST::sibling)
        .collect(
            toMap(key -> key, key -> new PartitionFetch(key, 0, 1, -1, BrokerOffset.UNCHANGED)));
  }

  private static FetchResponseData reply(Errors... errors) {
    return new FetchResponseData()
        .setResponses(
            List.of(
                new FetchResponseData.FetchableTopicResponse()
                    .setTopic("t")
                    .setPartitions(
                        IntStream.range(0, errors.length)
                            .mapToObj(
                                index ->
                                    new FetchResponseData.PartitionData()
                                        .setPartitionIndex(index)
                                        .setErrorCode(errors[index].code()))
                            .toList())));
  }
}
