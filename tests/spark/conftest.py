import pytest

import tallybayes.spark

QUIET = {
    "spark.ui.enabled": False,
    "spark.ui.showConsoleProgress": False,
    "spark.sql.session.timeZone": "Asia/Shanghai",
    "spark.sql.shuffle.partitions": 4,
    "spark.sql.codegen.wholeStage": False,  # compiling each small query takes longer than running it
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}


@pytest.fixture(scope="package")
def spark(tmp_path_factory):
    config = QUIET | {"spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse"))}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with tallybayes.spark.session("local[2]", config) as session:
            yield session
