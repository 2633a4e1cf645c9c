package dev.thaw.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.testkit.SeededFrames;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.types.Field;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.TaggedFields;
import org.apache.kafka.common.protocol.types.Type;
import org.junit.jupiter.api.Test;

/**
 * Looks for addresses in every reply that kafka-clients knows. When an upgrade fails this, rewrite
 * the new field in {@link BrokerAddresses}, or list it here if no client connects to it.
 */
class AddressFieldsTest {
  private static final Pattern ADDRESS =
      Pattern.compile(
          "(.*_)?(host|hostname|address|endpoint|listener|url|uri|server)(s|es)?(_.*)?");

  private static final Set<String> NOT_OF_BROKERS =
      Set.of(
          // Of clients.
          "DESCRIBE_GROUPS.groups.members.client_host",
          "CONSUMER_GROUP_DESCRIBE.groups.members.client_host",
          "SHARE_GROUP_DESCRIBE.groups.members.client_host",
          "STREAMS_GROUP_DESCRIBE.groups.members.client_host",
          "STREAMS_GROUP_DESCRIBE.groups.members.user_endpoint.host",
          "STREAMS_GROUP_HEARTBEAT.partitions_by_user_endpoint.user_endpoint.host",
          "DELETE_ACLS.filter_results.matching_acls.host",
          "DESCRIBE_ACLS.resources.acls.host",
          // Of controllers, which clients do not reach through a broker's listener.
          "BEGIN_QUORUM_EPOCH.node_endpoints.host",
          "END_QUORUM_EPOCH.node_endpoints.host",
          "FETCH_SNAPSHOT.node_endpoints.host",
          "DESCRIBE_QUORUM.nodes.listeners.host",
          "VOTE.node_endpoints.host",
          "UPDATE_RAFT_VOTER.current_leader.host");

  private final BrokerAddresses addresses =
      new BrokerAddresses((nodeId, real) -> Optional.of(new HostPort("thaw", 9193)));

  @Test
  void everyAddressInAnyReplyIsRewrittenOrKnownNotToBeABrokers() {
    Set<String> untouched = new TreeSet<>();
    for (ApiKeys api : ApiKeys.values()) {
      for (short version : SeededFrames.versions(api)) {
        RequestHead head = TestFrames.head(api, version);
        List<String> fields =
            texts(api.name(), api.messageType.responseSchemas()[version])
                .filter(path -> ADDRESS.matcher(lastName(path)).matches())
                .toList();
        for (String path : fields) {
          if (!BrokerAddresses.inReplyTo(head) || survives(head, lastName(path))) {
            untouched.add(path);
          }
        }
      }
    }
    assertThat(untouched).containsExactlyInAnyOrderElementsOf(NOT_OF_BROKERS);
  }

  private boolean survives(RequestHead head, String field) {
    byte[] reply =
        new SeededFrames(new Random(1), Map.of(field, "real-broker", "node_id", 1, "broker_id", 1))
            .reply(head.api(), head.version(), 7);
    ByteBuf frame = Unpooled.buffer().writeInt(reply.length).writeBytes(reply);
    ApiMessage body = ReplyCodec.decode(head, frame, head.api().messageType.newResponse());
    assertThat(body.toString()).contains("real-broker");
    addresses.rewrite(body, head.version());
    return body.toString().contains("real-broker");
  }

  /** The paths of all strings, tagged ones too. */
  private static Stream<String> texts(String path, Type type) {
    if (type instanceof Schema schema) {
      return Arrays.stream(schema.fields()).flatMap(field -> texts(path, field.def));
    }
    if (type instanceof TaggedFields tagged) {
      return tagged.fields().values().stream().flatMap(field -> texts(path, field));
    }
    if (type.isArray()) {
      return texts(path, type.arrayElementType().orElseThrow());
    }
    return type.toString().endsWith("STRING") ? Stream.of(path) : Stream.empty();
  }

  private static Stream<String> texts(String parent, Field field) {
    return texts(
        field.type instanceof TaggedFields ? parent : parent + "." + field.name, field.type);
  }

  private static String lastName(String path) {
    return path.substring(path.lastIndexOf('.') + 1);
  }
}
