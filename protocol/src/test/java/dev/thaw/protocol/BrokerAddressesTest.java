package dev.thaw.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class BrokerAddressesTest {
  private final BrokerAddresses addresses =
      new BrokerAddresses(
          (nodeId, real) ->
              nodeId < 100 ? Optional.of(new HostPort("thaw", 9193 + nodeId)) : Optional.empty());

  static Stream<Arguments> replies() {
    return Stream.of(
            ApiKeys.METADATA,
            ApiKeys.FIND_COORDINATOR,
            ApiKeys.DESCRIBE_CLUSTER,
            ApiKeys.PRODUCE,
            ApiKeys.FETCH,
            ApiKeys.SHARE_FETCH,
            ApiKeys.SHARE_ACKNOWLEDGE)
        .flatMap(api -> api.allVersions().stream().map(version -> TestFrames.head(api, version)))
        .filter(
            head ->
                head.api()
                        .messageType
                        .responseSchemas()[head.version()]
                        .toString()
                        .matches("(?s).*(host|node_endpoints).*")
                    || BrokerAddresses.inReplyTo(head))
        .map(Arguments::of);
  }

  @ParameterizedTest
  @MethodSource("replies")
  void noBrokersAddressGetsThrough(RequestHead head) {
    assertThat(BrokerAddresses.inReplyTo(head)).isTrue();
    assertThat(rewritten(head, 2)).contains("host='thaw', port=9195").doesNotContain("real-broker");
    assertThat(rewritten(head, 100))
        .as("a broker without a port")
        .doesNotContain("thaw")
        .doesNotContain("real-broker");
  }

  private String rewritten(RequestHead head, int nodeId) {
    ByteBuf reply = TestFrames.reply(naming(head, nodeId, "real-broker"), head.version());
    ByteBuf frame =
        ReplyCodec.edit(
            head,
            reply,
            head.api().messageType.newResponse(),
            body -> addresses.rewrite(body, head.version()));
    String text = ReplyCodec.decode(head, frame, head.api().messageType.newResponse()).toString();
    frame.release();
    return text;
  }

  private static ApiMessage naming(RequestHead head, int id, String host) {
    ApiMessage reply = head.api().messageType.newResponse();
    if (reply instanceof MetadataResponseData body) {
      body.brokers()
          .add(new MetadataResponseData.MetadataResponseBroker().setNodeId(id).setHost(host));
    } else if (reply instanceof DescribeClusterResponseData body) {
      body.brokers()
          .add(
              new DescribeClusterResponseData.DescribeClusterBroker()
                  .setBrokerId(id)
                  .setHost(host));
    } else if (reply instanceof ProduceResponseData body) {
      body.nodeEndpoints().add(new ProduceResponseData.NodeEndpoint().setNodeId(id).setHost(host));
    } else if (reply instanceof FetchResponseData body) {
      body.nodeEndpoints().add(new FetchResponseData.NodeEndpoint().setNodeId(id).setHost(host));
    } else if (reply instanceof ShareFetchResponseData body) {
      body.nodeEndpoints()
          .add(new ShareFetchResponseData.NodeEndpoint().setNodeId(id).setHost(host));
    } else if (reply instanceof ShareAcknowledgeResponseData body) {
      body.nodeEndpoints()
          .add(new ShareAcknowledgeResponseData.NodeEndpoint().setNodeId(id).setHost(host));
    } else if (head.version() < 4) {
      ((FindCoordinatorResponseData) reply).setNodeId(id).setHost(host);
    } else {
      ((FindCoordinatorResponseData) reply)
          .coordinators()
          .add(new FindCoordinatorResponseData.Coordinator().setNodeId(id).setHost(host));
    }
    return reply;
  }
}
