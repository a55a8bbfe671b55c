output "role_arn" {
  description = "ARN of the workload's role."
  value       = local.role_arn
}

output "role_name" {
  description = "Name of the workload's role, for attaching more policies."
  value       = basename(local.role_arn)
}

output "service_account_annotations" {
  description = "Annotations for the pod identity webhook (IRSA). Empty with pod_identity, which needs none."
  value = var.oidc == null ? {} : {
    "eks.amazonaws.com/role-arn" = local.role_arn
    "eks.amazonaws.com/audience" = var.oidc.audience
  }
}
