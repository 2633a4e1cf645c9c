package dev.thaw.protocol;

import io.netty.buffer.ByteBuf;
import java.util.Optional;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersionCollection;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** The versions that clients are offered: those that both the broker and Thaw know. */
public final class OfferedVersions {
  private OfferedVersions() {}

  static boolean isKnown(short key) {
    return ApiKeys.hasId(key) && ApiKeys.forId(key).hasValidVersion();
  }

  public static short latest(ApiKeys api) {
    return api.latestVersion(true);
  }

  /** Makes the client's ApiVersions reply from the broker's. */
  public static ByteBuf intersect(RequestHead request, ByteBuf reply) {
    // This error always comes in version 0, and offers nothing that Thaw does not know.
    if (FramePeek.leadingError(reply) == Errors.UNSUPPORTED_VERSION) {
      return reply.retain();
    }
    return ReplyCodec.edit(
        request,
        reply,
        new ApiVersionsResponseData(),
        body -> {
          ApiVersionCollection common = new ApiVersionCollection();
          body.apiKeys().forEach(offered -> common(offered).ifPresent(common::add));
          body.setApiKeys(common);
          return true;
        });
  }

  /** Answers an ApiVersions request that is newer than Thaw knows. The client then asks again. */
  public static ByteBuf tooNew(RequestHead request) {
    ApiVersionCollection versions = new ApiVersionCollection();
    versions.add(
        new ApiVersion()
            .setApiKey(ApiKeys.API_VERSIONS.id)
            .setMaxVersion(latest(ApiKeys.API_VERSIONS)));
    return ReplyCodec.encode(
        new RequestHead(ApiKeys.API_VERSIONS, (short) 0, request.correlationId()),
        new ApiVersionsResponseData()
            .setErrorCode(Errors.UNSUPPORTED_VERSION.code())
            .setApiKeys(versions));
  }

  private static Optional<ApiVersion> common(ApiVersion offered) {
    if (!isKnown(offered.apiKey())) {
      return Optional.empty();
    }
    ApiKeys api = ApiKeys.forId(offered.apiKey());
    // Older librdkafka turns compression off unless Produce starts at version 0.
    short min =
        api == ApiKeys.PRODUCE ? 0 : (short) Math.max(offered.minVersion(), api.oldestVersion());
    short max = (short) Math.min(offered.maxVersion(), latest(api));
    return min <= max
        ? Optional.of(offered.duplicate().setMinVersion(min).setMaxVersion(max))
        : Optional.empty();
  }
}
