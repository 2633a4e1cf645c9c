package dev.thaw.proxy.route;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.BrokerAddresses;
import dev.thaw.protocol.Replies;
import dev.thaw.protocol.RequestHead;
import dev.thaw.protocol.Versions;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.EventExecutor;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * One client connection's routing: picks the handler for each request. Confined to its event loop.
 */
public final class Routes implements AutoCloseable {
  private final Archives archives;
  private final BrokerAddresses addresses;
  private final FetchRoute fetch;
  private final ProduceRoute produce;

  public Routes(
      Archives archives, BrokerAddresses addresses, EventExecutor loop, String clientAddress) {
    this.archives = archives;
    this.addresses = addresses;
    this.produce = new ProduceRoute(archives, addresses);
    this.fetch = new FetchRoute(archives, addresses, loop, clientAddress);
  }

  /** The frame is only lent. */
  public Exchange plan(RequestHead head, ByteBuf frame, BrokerLine line) {
    return switch (head.api()) {
      case FETCH -> fetch.plan(head, frame, line);
      case LIST_OFFSETS -> ListOffsetsRoute.plan(archives, head, frame);
      case PRODUCE -> produce.takes(head, frame) ? produce.plan(head, frame) : forward(head, frame);
      case OFFSET_FOR_LEADER_EPOCH ->
          archives.stubs().areWanted()
              ? EpochRoute.plan(archives, head, frame)
              : forward(head, frame);
      case ADD_PARTITIONS_TO_TXN ->
          archives.stubs().areWanted()
              ? TransactionRoute.plan(archives, head, frame)
              : forward(head, frame);
      case DELETE_RECORDS -> DeleteRecordsRoute.plan(archives, head, frame);
      case API_VERSIONS ->
          head.version() > Versions.latest(ApiKeys.API_VERSIONS)
              ? new Exchange.Answer(Versions.tooNew(head))
              : new Exchange.Forward(
                  frame.retain(), reply -> completedFuture(Versions.intersect(head, reply)));
      default -> forward(head, frame);
    };
  }

  /** Whether this client has been reading cold, while reads wait for memory. */
  public boolean starvesOthers() {
    return fetch.hasReadCold() && archives.history().isShortOfMemory();
  }

  @Override
  public void close() {
    fetch.close();
  }

  private Exchange forward(RequestHead head, ByteBuf frame) {
    return new Exchange.Forward(
        frame.retain(),
        BrokerAddresses.inReplyTo(head)
            ? reply -> completedFuture(readdress(head, reply))
            : Exchange.ReplyStep.UNCHANGED);
  }

  private ByteBuf readdress(RequestHead head, ByteBuf reply) {
    return Replies.edit(
        head,
        reply,
        head.api().messageType.newResponse(),
        body -> {
          if (body instanceof MetadataResponseData metadata) {
            archives.directory().learn(metadata);
          }
          return addresses.rewrite(body, head.version());
        });
  }
}
