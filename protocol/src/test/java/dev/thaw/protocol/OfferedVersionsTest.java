package dev.thaw.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.netty.buffer.ByteBuf;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class OfferedVersionsTest {
  @Test
  void offersOnlyWhatBothSidesKnow() {
    ApiVersionsResponseData broker = new ApiVersionsResponseData();
    broker.apiKeys().add(new ApiVersion().setApiKey(ApiKeys.PRODUCE.id).setMaxVersion((short) 99));
    broker.apiKeys().add(new ApiVersion().setApiKey(ApiKeys.FETCH.id).setMaxVersion((short) 11));
    broker
        .apiKeys()
        .add(
            new ApiVersion()
                .setApiKey(ApiKeys.METADATA.id)
                .setMinVersion((short) 90)
                .setMaxVersion((short) 99));
    broker.apiKeys().add(new ApiVersion().setApiKey((short) 999));
    RequestHead head = TestFrames.head(ApiKeys.API_VERSIONS, 3);

    ByteBuf frame = OfferedVersions.intersect(head, TestFrames.reply(broker, (short) 3));

    assertThat(ReplyCodec.decode(head, frame, new ApiVersionsResponseData()).apiKeys())
        .extracting(
            api -> ApiKeys.forId(api.apiKey()),
            api -> (int) api.minVersion(),
            api -> (int) api.maxVersion())
        .containsExactly(
            tuple(ApiKeys.PRODUCE, 0, (int) ApiKeys.PRODUCE.latestVersion()),
            tuple(ApiKeys.FETCH, 4, 11));
    frame.release();
  }

  @Test
  void anOlderBrokersRefusalPassesThrough() {
    ByteBuf refusal =
        TestFrames.reply(
            new ApiVersionsResponseData().setErrorCode(Errors.UNSUPPORTED_VERSION.code()),
            (short) 0);
    assertThat(OfferedVersions.intersect(TestFrames.head(ApiKeys.API_VERSIONS, 5), refusal))
        .isSameAs(refusal);
  }
}
