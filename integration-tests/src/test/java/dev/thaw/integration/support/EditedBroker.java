package dev.thaw.integration.support;

import dev.thaw.testkit.KafkaSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.BiFunction;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** A front for the real broker, for replies that it does not give on demand. */
public final class EditedBroker extends BrokerFront {
  private final ApiKeys api;
  private final BiFunction<ByteBufferAccessor, Short, ApiMessage> edit;

  private EditedBroker(
      int realPort, ApiKeys api, BiFunction<ByteBufferAccessor, Short, ApiMessage> edit)
      throws IOException {
    super(realPort);
    this.api = api;
    this.edit = edit;
  }

  /** Claims one version more than kafka-clients knows, of every API. */
  public static EditedBroker newer(int realPort) throws IOException {
    return new EditedBroker(
        realPort,
        ApiKeys.API_VERSIONS,
        (reply, version) -> {
          ApiVersionsResponseData body = new ApiVersionsResponseData(reply, version);
          body.apiKeys()
              .forEach(
                  api ->
                      api.setMaxVersion(
                          (short) (ApiKeys.forId(api.apiKey()).latestVersion(true) + 1)));
          return body;
        });
  }

  /** Finds every offset out of range, as a replica does whose log is far behind. */
  public static EditedBroker lagging(int realPort) throws IOException {
    return new EditedBroker(
        realPort,
        ApiKeys.FETCH,
        (reply, version) -> {
          FetchResponseData body = new FetchResponseData(reply, version);
          Requests.partitions(body)
              .forEach(
                  data ->
                      data.setErrorCode(Errors.OFFSET_OUT_OF_RANGE.code())
                          .setRecords(MemoryRecords.EMPTY));
          return body;
        });
  }

  @Override
  protected ByteBuffer answer(byte[] request, KafkaSocket broker) throws IOException {
    if (ByteBuffer.wrap(request).getShort(0) == api.id) {
      return edited(request, broker, edit);
    }
    broker.sendFrame(request);
    return ByteBuffer.wrap(broker.receiveFrame());
  }
}
