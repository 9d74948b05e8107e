"""Helpers that inspect a running server, or block its database."""

import re
import sqlite3
import urllib.request
from contextlib import closing, contextmanager

import grpc
import psycopg
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from tests.harness.api import CHANNEL_OPTIONS

WITH_METRICS = ("--metrics", "127.0.0.1:0")


def open_channel(server):
    return grpc.insecure_channel(server.address, CHANNEL_OPTIONS)


def is_serving(channel, service=""):
    request = health_pb2.HealthCheckRequest(service=service)
    response = health_pb2_grpc.HealthStub(channel).Check(request, timeout=30)
    return response.status == response.SERVING


def fetch_metrics_page(server):
    url = re.findall(r"metrics on (\S+)", server.log)[-1]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as page:
        return page.read().decode()


def fetch_metric(server, name, **labels):
    for family in text_string_to_metric_families(fetch_metrics_page(server)):
        for sample in family.samples:
            if (sample.name, sample.labels) == (name, labels):
                return sample.value
    return None


@contextmanager
def lock_database(database_url):
    """Inside the block, every write to a study is blocked."""
    if database_url.startswith("sqlite"):
        connection = sqlite3.connect(database_url.removeprefix("sqlite:///"), timeout=30)
        statement = "BEGIN IMMEDIATE"
    else:
        connection = psycopg.connect(database_url)
        statement = "SELECT 1 FROM tunad_studies FOR UPDATE"
    with closing(connection):
        connection.execute(statement)
        yield
