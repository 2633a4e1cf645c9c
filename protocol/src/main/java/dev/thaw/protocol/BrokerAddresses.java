package dev.thaw.protocol;

import java.util.Collection;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** Replaces brokers' addresses in replies. A missed address would let a client bypass Thaw. */
public final class BrokerAddresses {
  /** Gives the address at which clients reach a broker, or none if Thaw has no port for it. */
  public interface Mapping {
    Optional<HostPort> advertise(int nodeId, HostPort real);
  }

  private final Mapping mapping;

  public BrokerAddresses(Mapping mapping) {
    this.mapping = mapping;
  }

  /** Whether the reply to this request can name a broker. */
  public static boolean inReplyTo(RequestHead request) {
    return switch (request.api()) {
      case METADATA, FIND_COORDINATOR, DESCRIBE_CLUSTER, SHARE_FETCH, SHARE_ACKNOWLEDGE -> true;
      case PRODUCE -> request.version() >= 10;
      case FETCH -> request.version() >= 16;
      default -> false;
    };
  }

  /** Returns whether the reply named any broker. A broker that Thaw has no port for is removed. */
  public boolean rewrite(ApiMessage reply, short version) {
    if (reply instanceof MetadataResponseData body) {
      return each(body.brokers(), b -> map(b.nodeId(), b.host(), b.port(), b::setHost, b::setPort));
    } else if (reply instanceof DescribeClusterResponseData body) {
      return each(
          body.brokers(), b -> map(b.brokerId(), b.host(), b.port(), b::setHost, b::setPort));
    } else if (reply instanceof ProduceResponseData body) {
      return each(
          body.nodeEndpoints(), b -> map(b.nodeId(), b.host(), b.port(), b::setHost, b::setPort));
    } else if (reply instanceof FetchResponseData body) {
      return each(
          body.nodeEndpoints(), b -> map(b.nodeId(), b.host(), b.port(), b::setHost, b::setPort));
    } else if (reply instanceof ShareFetchResponseData body) {
      return each(
          body.nodeEndpoints(), b -> map(b.nodeId(), b.host(), b.port(), b::setHost, b::setPort));
    } else if (reply instanceof ShareAcknowledgeResponseData body) {
      return each(
          body.nodeEndpoints(), b -> map(b.nodeId(), b.host(), b.port(), b::setHost, b::setPort));
    } else if (reply instanceof FindCoordinatorResponseData body) {
      rewriteCoordinators(body, version);
      return true;
    }
    throw new IllegalArgumentException(reply.getClass().getSimpleName() + " names no brokers");
  }

  private void rewriteCoordinators(FindCoordinatorResponseData body, short version) {
    short unavailable = Errors.COORDINATOR_NOT_AVAILABLE.code();
    if (version < 4
        && !map(body.nodeId(), body.host(), body.port(), body::setHost, body::setPort)) {
      body.setErrorCode(unavailable).setNodeId(-1).setHost("").setPort(-1);
    }
    for (FindCoordinatorResponseData.Coordinator c : body.coordinators()) {
      if (!map(c.nodeId(), c.host(), c.port(), c::setHost, c::setPort)) {
        c.setErrorCode(unavailable).setNodeId(-1).setHost("").setPort(-1);
      }
    }
  }

  private static <T> boolean each(Collection<T> brokers, Predicate<T> rewrite) {
    boolean any = !brokers.isEmpty();
    brokers.removeIf(rewrite.negate());
    return any;
  }

  private boolean map(
      int nodeId, String host, int port, Consumer<String> setHost, IntConsumer setPort) {
    // A reply with an error has a placeholder instead of an address.
    if (nodeId < 0 || host.isEmpty()) {
      return true;
    }
    Optional<HostPort> advertised = mapping.advertise(nodeId, new HostPort(host, port));
    advertised.ifPresent(
        address -> {
          setHost.accept(address.host());
          setPort.accept(address.port());
        });
    return advertised.isPresent();
  }
}
