"""The lazy-table tests in a local Spark session. They need the `spark` extra and a JDK."""

import pytest
from pyspark.sql import SparkSession

from tests.unit.frame.lazy_suite import LazyEngineSuite


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    directory = tmp_path_factory.mktemp("spark")
    options = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(directory),
        "spark.local.dir": str(directory),
    }
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with SparkSession.builder.master("local[2]").config(map=options).getOrCreate() as session:
            yield session


class TestSpark(LazyEngineSuite):
    @pytest.fixture
    def make_lazy(self, spark):
        return spark.createDataFrame
