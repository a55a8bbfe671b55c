# Argo CD runs on the cluster "hub" in one account, and deploys to the cluster "prod" in another.

terraform {
  required_version = ">= 1.9"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 6.0"
    }
  }
}

provider "aws" {
  alias   = "hub"
  profile = "hub"
}

provider "aws" {
  alias   = "prod"
  profile = "prod"
}

# The two modules can name each other: only the hub's permissions wait for the spoke's role.
module "hub" {
  source    = "../../workload-access"
  providers = { aws = aws.hub }

  role_name = "argocd"
  pod_identity = {
    cluster          = "hub"
    namespace        = "argocd"
    service_accounts = ["argocd-application-controller", "argocd-applicationset-controller", "argocd-server"]
  }
  assumable_role_arns = [module.spoke.role_arn]
}

module "spoke" {
  source    = "../../workload-access"
  providers = { aws = aws.prod }

  role_name         = "deploy"
  trusted_role_arns = [module.hub.role_arn]
  targets = {
    prod = {
      policies = {
        AmazonEKSAdminViewPolicy = { cluster_wide = true } # Argo CD watches every resource, Secrets too.
        AmazonEKSAdminPolicy     = { namespaces = ["shop"] }
      }
    }
  }
}

output "args" {
  description = "The args of execProviderConfig, in Argo CD's secret for the cluster."
  value       = ["get", "--cluster-name", "prod", "--role-arn", module.spoke.role_arn]
}
