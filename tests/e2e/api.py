"""Calls the server as a script would."""

import json

import grpc


def open_channel(access_file):
    access = json.loads(access_file.read_text())
    credentials = grpc.ssl_channel_credentials(access["certificate"].encode())
    options = [("grpc.ssl_target_name_override", "benchlane")]
    return grpc.secure_channel(access["address"], credentials, options)


def call(access_file, method, request=b"", stream=False):
    """The status's name, and the first reply's bytes or else the error's text."""
    token = json.loads(access_file.read_text())["token"]
    metadata = [("authorization", f"Bearer {token}")]
    with open_channel(access_file) as channel:
        send = (channel.unary_stream if stream else channel.unary_unary)(f"/benchlane.v1.{method}")
        try:
            reply = send(request, metadata=metadata)
            return "OK", next(reply) if stream else reply
        except grpc.RpcError as error:
            return error.code().name, error.details()
