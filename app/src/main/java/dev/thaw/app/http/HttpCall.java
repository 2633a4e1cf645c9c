package dev.thaw.app.http;

import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;

/** The parts of an HTTP request that routes use. */
public record HttpCall(HttpMethod method, QueryStringDecoder uri, HttpHeaders headers) {
  public boolean isBelow(String path) {
    return (uri.rawPath() + "/").startsWith(path + "/");
  }
}
