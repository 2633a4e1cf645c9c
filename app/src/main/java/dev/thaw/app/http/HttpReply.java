package dev.thaw.app.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Map;

/** An answer to an HTTP request. */
public record HttpReply(HttpResponseStatus status, Map<String, String> headers, String body) {
  public static final HttpReply NO_CONTENT =
      new HttpReply(HttpResponseStatus.NO_CONTENT, Map.of(), "");

  public static HttpReply text(HttpResponseStatus status, String text) {
    return new HttpReply(
        status, Map.of("Content-Type", "text/plain; version=0.0.4; charset=utf-8"), text);
  }

  /** Returns a page that may run no script and load nothing. */
  public static HttpReply page(String html) {
    return new HttpReply(
        HttpResponseStatus.OK,
        Map.of(
            "Content-Type",
            "text/html; charset=utf-8",
            "Content-Security-Policy",
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
            "Cache-Control",
            "no-store"),
        html);
  }
}
