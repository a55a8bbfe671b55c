mock_provider "aws" {
  mock_data "aws_caller_identity" {
    defaults = { account_id = "111122223333" }
  }
  mock_data "aws_partition" {
    defaults = { partition = "aws" }
  }
  mock_data "aws_region" {
    defaults = { region = "eu-west-1" }
  }
  mock_resource "aws_iam_role" {
    defaults = { arn = "arn:aws:iam::111122223333:role/deployer" }
  }
}

variables {
  role_name    = "deployer"
  pod_identity = { cluster = "hub", namespace = "argocd", service_account = "argocd-server" }
  targets = {
    prod    = { policy = "AmazonEKSEditPolicy", namespaces = ["shop"] }
    staging = { policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy", cluster_wide = true }
    us      = { cluster = "prod", region = "us-east-2", groups = ["deployers"] }
  }
}

run "each_target_gets_exactly_what_it_names" {
  assert {
    condition = {
      for key, it in aws_eks_access_entry.this :
      key => [it.region, it.cluster_name, it.principal_arn, join(",", it.kubernetes_groups)]
      } == {
      prod    = ["eu-west-1", "prod", output.role_arn, ""]
      staging = ["eu-west-1", "staging", output.role_arn, ""]
      us      = ["us-east-2", "prod", output.role_arn, "deployers"]
    }
    error_message = "Unexpected access entries: ${jsonencode(aws_eks_access_entry.this)}"
  }
  assert {
    condition = {
      for key, it in aws_eks_access_policy_association.this :
      key => [it.cluster_name, it.policy_arn, it.access_scope[0].type, try(join(",", it.access_scope[0].namespaces), "")]
      } == {
      prod    = ["prod", "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy", "namespace", "shop"]
      staging = ["staging", "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy", "cluster", ""]
    }
    error_message = "Unexpected policies: ${jsonencode(aws_eks_access_policy_association.this)}"
  }
  assert {
    condition = jsondecode(aws_iam_role_policy.describe_targets[0].policy).Statement == [{
      Effect = "Allow"
      Action = "eks:DescribeCluster"
      Resource = [
        "arn:aws:eks:eu-west-1:111122223333:cluster/prod",
        "arn:aws:eks:eu-west-1:111122223333:cluster/staging",
        "arn:aws:eks:us-east-2:111122223333:cluster/prod",
      ]
    }]
    error_message = "Unexpected permissions: ${aws_iam_role_policy.describe_targets[0].policy}"
  }
}

run "several_policies_on_one_cluster_share_one_access_entry" {
  variables {
    targets = {
      prod = {
        policy     = "AmazonEKSEditPolicy"
        namespaces = ["shop"]
        policies = {
          AmazonEKSViewPolicy  = { cluster_wide = true }
          AmazonEKSAdminPolicy = { namespaces = ["previews"] }
        }
      }
    }
  }
  assert {
    condition     = join(",", keys(aws_eks_access_entry.this)) == "prod"
    error_message = "Unexpected access entries: ${jsonencode(aws_eks_access_entry.this)}"
  }
  assert {
    condition = {
      for key, it in aws_eks_access_policy_association.this :
      key => [it.cluster_name, basename(it.policy_arn), it.access_scope[0].type, try(join(",", it.access_scope[0].namespaces), "")]
      } == {
      "prod"                      = ["prod", "AmazonEKSEditPolicy", "namespace", "shop"]
      "prod/AmazonEKSViewPolicy"  = ["prod", "AmazonEKSViewPolicy", "cluster", ""]
      "prod/AmazonEKSAdminPolicy" = ["prod", "AmazonEKSAdminPolicy", "namespace", "previews"]
    }
    error_message = "Unexpected policies: ${jsonencode(aws_eks_access_policy_association.this)}"
  }
}
