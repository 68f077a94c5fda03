"""Against moto's S3 server, on loopback."""

import boto3
import pytest
from moto.server import ThreadedMotoServer

import tilesim
from tests.sweep.project import contents, rows, sweep

SECRET = "not-a-real-secret"


@pytest.fixture
def bucket(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "{}:{}".format(*server.get_host_and_port())
    client = boto3.client(
        "s3",
        "us-east-1",
        endpoint_url=f"http://{endpoint}",
        aws_access_key_id="key",
        aws_secret_access_key=SECRET,
    )
    client.create_bucket(Bucket="sweeps")
    yield client, f"s3://key:{SECRET}@sweeps/night?scheme=http&endpoint_override={endpoint}&region=us-east-1"
    server.stop()


def test_an_object_store_holds_resumes_and_heals_as_a_folder_does(project, bucket, caplog):
    client, url = bucket
    sweep(overrides={"cores": [1, 2, 3]})

    assert sweep(overrides={"cores": [1]}, out=url).computed == 1
    assert sweep(overrides={"cores": [1, 2, 3]}, out=url).computed == 2
    assert contents(url) == contents("results")

    victim = client.list_objects_v2(Bucket="sweeps", Prefix="night/encoders/")["Contents"][0]["Key"]
    client.put_object(Bucket="sweeps", Key=victim, Body=b"half a file")
    assert rows("SELECT cores FROM runs ORDER BY cores", url) == [(2,), (3,)]
    assert f"s3://sweeps/{victim} is damaged" in caplog.text
    assert sweep(overrides={"cores": [1, 2, 3]}, out=url).computed == 1
    assert contents(url) == contents("results")


def test_a_missing_bucket_is_named_without_the_key(project, bucket):
    with pytest.raises(tilesim.StoreError, match="s3://absent/night") as refusal:
        sweep(out=bucket[1].replace("@sweeps", "@absent"))

    assert SECRET not in str(refusal.value)
