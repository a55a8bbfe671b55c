output "role_arn" {
  description = "ARN of the workload's role. It waits for the role's access to the targets."
  value       = local.role_arn

  # A provider that uses the role must start after it has access, and on destroy finish before that goes.
  depends_on = [aws_eks_access_entry.this, aws_eks_access_policy_association.this]
}

output "role_name" {
  description = "Name of the workload's role, for attaching more policies."
  value       = basename(local.role_arn)
}

output "service_account_annotations" {
  description = "Annotations for the pod identity webhook (IRSA). Empty with pod_identity alone, which needs none."
  value = length(local.issuers) == 0 ? {} : {
    "eks.amazonaws.com/role-arn" = local.role_arn
    "eks.amazonaws.com/audience" = local.issuers[0].audience
  }
}
