//! A kubeconfig with many contexts.

use harness::ACCOUNT;

use super::REGION;
use super::cluster::V1BETA1;

pub fn kubeconfig_as_the_cli_writes_it(count: usize) -> String {
    let ca = "QUJD".repeat(370);
    let [mut clusters, mut contexts, mut users] = [const { String::new() }; 3];
    for n in 0..count {
        let arn = format!("arn:aws:eks:{REGION}:{ACCOUNT}:cluster/team-{n}");
        clusters += &format!(
            "- cluster:
    certificate-authority-data: {ca}
    server: https://{n:032X}.gr7.{REGION}.eks.amazonaws.com
  name: {arn}
"
        );
        contexts += &format!("- context:\n    cluster: {arn}\n    user: {arn}\n  name: {arn}\n");
        users += &format!(
            "- name: {arn}
  user:
    exec:
      apiVersion: {V1BETA1}
      args:
      - --region
      - {REGION}
      - eks
      - get-token
      - --cluster-name
      - team-{n}
      - --output
      - json
      command: aws
"
        );
    }
    format!(
        "apiVersion: v1\nclusters:\n{clusters}contexts:\n{contexts}kind: Config\nusers:\n{users}"
    )
}
